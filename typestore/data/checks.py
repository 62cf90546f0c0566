"""Checks of the arguments of this package's kinds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import typestore as ts


def require(value: object, expected: type, what: str) -> None:
    if not isinstance(value, expected) or (expected is int and isinstance(value, bool)):
        raise TypeError(f"{what} must be of class {expected.__name__}, not {_shown(value)}")


def check_fields(fields: object, owner: str) -> None:
    pairs = _pairs(fields, "field", owner, "(name, type)")
    for position, (name, t) in enumerate(pairs):
        if name is not None:
            _check_name(name, f"field {position} of {owner}")
        place = f"field {repr(name[:80]) if isinstance(name, str) else position} of {owner}"
        require(t, ts.Type, f"the type of {place}")
        if isinstance(t, ts.FunctionType | ts.SpecialType):
            raise ts.InvalidTypeError(
                f"{place} cannot be {t:.80}; use a Ref for a function, and an empty Struct for void"
            )
    _refuse_repeats([name for name, _ in pairs if name is not None], "fields", owner)


def check_variants(variants: object) -> None:
    pairs = _pairs(variants, "variant", "an enum", "(name, fields)")
    if not pairs:
        raise ts.InvalidTypeError("an enum needs a variant; with none it could have no value")
    for position, (name, fields) in enumerate(pairs):
        _check_name(name, f"variant {position} of an enum")
        check_fields(fields, f"variant {str(name)[:80]!r}")
    _refuse_repeats([name for name, _ in pairs], "variants", "an enum")


def _pairs(items: object, noun: str, owner: str, form: str) -> tuple[tuple[object, object], ...]:
    if not isinstance(items, tuple):
        raise TypeError(f"the {noun}s of {owner} must be a list of {form}, not {_shown(items)}")
    for position, item in enumerate(items):
        if not isinstance(item, tuple) or len(item) != 2:
            raise TypeError(f"{noun} {position} of {owner} must be {form}, not {_shown(item)}")
    return items


def _check_name(name: object, place: str) -> None:
    require(name, str, f"the name of {place}")
    if not name:
        raise ts.InvalidTypeError(f"the name of {place} is empty")


def _refuse_repeats(names: Iterable[object], nouns: str, owner: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ts.InvalidTypeError(f"{owner} has {count} {nouns} named {str(name)[:80]!r}")


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"a sequence of {len(value)}"
    return f"{value!r:.80}" if isinstance(value, ts.Type) else type(value).__name__
