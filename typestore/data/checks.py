"""Checks of the arguments of this package's kinds. A message is put together only for a fault."""

from __future__ import annotations

from collections import Counter

from typestore.errors import InvalidTypeError
from typestore.support.arguments import require
from typestore.types.types import FunctionType, SpecialType, Type

_MAX_ALIGN = 2**29


def check_record(fields: object, align: int | None, pack: int | None, owner: str) -> None:
    check_fields(fields, owner, None)
    if align is not None:
        _check_power_of_two(align, f"{owner}'s alignment")
    if pack is not None:
        _check_power_of_two(pack, f"{owner}'s pack")
        if align is not None:
            raise InvalidTypeError(
                f"{owner} cannot have both pack and align; put the packed one in an aligned struct"
            )


def _check_power_of_two(value: int, what: str) -> None:
    require(value, int, what)
    if isinstance(value, bool) or not 0 < value <= _MAX_ALIGN or value.bit_count() != 1:
        raise InvalidTypeError(f"{what} must be a power of two, from 1 to {_MAX_ALIGN:,}")


def check_fields(fields: object, owner: str, variant: str | None) -> None:
    if not isinstance(fields, tuple):
        raise _not_pairs(fields, None, "field", _named(owner, variant), "(name, type)")
    pairs, names, unnamed = fields, set(), 0
    for position in range(len(pairs)):
        pair = pairs[position]
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise _not_pairs(pair, position, "field", _named(owner, variant), "(name, type)")
        name, t = pair
        if name is None:
            unnamed += 1
        elif isinstance(name, str) and name:
            names.add(name)
        else:
            raise _bad_name(name, f"field {position} of {_named(owner, variant)}")
        if not isinstance(t, Type) or isinstance(t, (FunctionType, SpecialType)):
            place = f"field {repr(name[:80]) if name else position} of {_named(owner, variant)}"
            require(t, Type, f"the type of {place}")
            raise InvalidTypeError(
                f"{place} cannot be {t:.80}; use a Ref for a function, and an empty Struct for void"
            )
    if len(names) + unnamed < len(pairs):
        raise _repeated(pairs, "fields", _named(owner, variant))


def check_variants(variants: object) -> None:
    if not isinstance(variants, tuple):
        raise _not_pairs(variants, None, "variant", "an enum", "(name, fields)")
    pairs, names = variants, set()
    for position in range(len(pairs)):
        pair = pairs[position]
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise _not_pairs(pair, position, "variant", "an enum", "(name, fields)")
        name, fields = pair
        if not (isinstance(name, str) and name):
            raise _bad_name(name, f"variant {position} of an enum")
        names.add(name)
        check_fields(fields, "an enum", name)
    if len(names) < len(pairs):
        raise _repeated(pairs, "variants", "an enum")


def _named(owner: str, variant: str | None) -> str:
    return owner if variant is None else f"variant {variant[:80]!r}"


def _not_pairs(value: object, position: int | None, noun: str, owner: str, form: str) -> TypeError:
    if isinstance(value, tuple):
        shown = f"a sequence of {len(value)}"
    else:
        shown = f"{value!r:.80}" if isinstance(value, Type) else type(value).__name__
    if position is None:
        return TypeError(f"the {noun}s of {owner} must be a list of {form}, not {shown}")
    return TypeError(f"{noun} {position} of {owner} must be {form}, not {shown}")


def _bad_name(name: object, place: str) -> InvalidTypeError:
    require(name, str, f"the name of {place}")
    return InvalidTypeError(f"the name of {place} is empty")


def _repeated(pairs: tuple[tuple[str | None, object], ...], nouns: str, owner: str) -> Exception:
    name, count = Counter([name for name, _ in pairs if name is not None]).most_common(1)[0]
    return InvalidTypeError(f"{owner} has {count} {nouns} named {name[:80]!r}")
