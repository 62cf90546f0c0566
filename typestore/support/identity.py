"""A map by identity, for one walk. The compiled build uses `identity.pyx`, which is quicker."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

id_of = id


class IdentityMap(dict[Any, Any]):
    """It has `get` and `put`. Its user keeps the keys and the values alive."""

    __slots__ = ()

    put = dict.__setitem__

    if TYPE_CHECKING:

        def get(self, key: object) -> Any: ...  # type: ignore[override]
