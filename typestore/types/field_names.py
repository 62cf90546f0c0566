"""The names of a struct's fields, held as the position of each name. They are no part of a key."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from typestore.errors import InvalidTypeError
from typestore.support.arguments import as_name

Positions = dict[str, int]


def positions_of(names: Iterable[str | None], field_count: int) -> Positions | None:
    """From a name or None for each field."""
    if not isinstance(names, (tuple, list)) and isinstance(names, str | bytes | Mapping):
        raise TypeError(
            f"field_names must list a name or None for each field, not be a {type(names).__name__}"
        )
    listed = tuple(names)
    if len(listed) != field_count:
        raise InvalidTypeError(
            f"there are {len(listed)} field names for {field_count} fields; "
            "give a name or None for each"
        )
    positions: Positions = {}
    for position in range(field_count):
        name = listed[position]
        if name is not None and positions.setdefault(as_name(name), position) != position:
            raise InvalidTypeError(
                f"fields {positions[name]} and {position} are both called {name[:80]!r}; "
                "pick another name, or give None"
            )
    return positions or None


def clash(old: Positions | None, new: Positions | None) -> str | None:
    """A name that the two give to different fields, if there is one."""
    if old and new and old != new:
        for name, position in new.items():
            if old.get(name, position) != position:
                return name
    return None


def merged(old: Positions | None, new: Positions | None) -> Positions | None:
    """Existing names stay, and fields with no name get theirs. The two must not clash."""
    if not old or not new:
        return old or new or None
    taken = set(old.values())
    added = {name: at for name, at in new.items() if at not in taken}
    return {**old, **added} if added else old
