"""The errors of the two loops. They are worded here, since the loops are compiled."""

from __future__ import annotations

from typestore.errors import InvalidValueError, LimitError
from typestore.support.arguments import as_integer, choices, show_int
from typestore.types.spelling import brief
from typestore.values.memory import Memory
from typestore.values.paths import Path, place
from typestore.values.plans import ARRAY, MAX_BYTES, RECORD, Plan, step_into

_MOST_EMPTY_ELEMENTS = 2**59


def too_many_bytes(size: int, path: Path) -> LimitError:
    return LimitError(f"{place(path)} needs {size:,} bytes; the limit is {MAX_BYTES:,}")


def too_many_parts(limit: int, path: Path) -> LimitError:
    return LimitError(f"{place(path)} has more than {limit:,} parts, which is the limit")


def inside(plan: Plan, path: Path) -> Path:
    return path if plan.name is None else (path, plan.name)


def wrong_length(wanted: int, nouns: str, given: int, path: Path) -> InvalidValueError:
    return InvalidValueError(f"{place(path)} needs {wanted:,} {nouns}, not {given:,}")


def no_member(plan: Plan, key: object, path: Path) -> InvalidValueError:
    shown = repr(key[:80]) if isinstance(key, str) else f"of class {type(key).__name__}"
    return InvalidValueError(
        f"{place(inside(plan, path))} has no member {shown}; it has {choices(plan.keys)}"
    )


def left_out(plan: Plan, path: Path) -> InvalidValueError:
    while plan.required_at is not None:
        part = plan.parts[plan.required_at]
        plan, path = part.plan, (path, 0) if plan.kind == ARRAY else step_into(part, path)
    return InvalidValueError(
        f"{place(path)} is left out, but must be given, since zero is no value of "
        + brief(plan.type)
    )


def shared_symbol(path: Path) -> InvalidValueError:
    return InvalidValueError(
        f"{place(path)} is an address, so it must be the only member given of its union"
    )


def no_value(path: Path) -> InvalidValueError:
    return InvalidValueError(f"{place(path)} cannot exist, since it is or holds the never type")


def no_variant(plan: Plan, tag: int | None, path: Path) -> InvalidValueError:
    if tag is None or not plan.choices:
        return no_value(path)
    assert plan.tags is not None
    return InvalidValueError(
        f"{place(path)} has the tag {show_int(plan.tags.shown(tag))}, which is that of no variant"
    )


def check_untagged(memory: Memory, variant: Plan, offset: int, path: Path) -> None:
    """For a variant that has a member in the place of the tag, which lies at `offset`."""
    assert variant.tag and variant.tag.plan.scalar and variant.tags
    found = variant.tags.variant_for(variant.tag.plan.scalar.load(memory, offset))
    if found is None or found.name != variant.name:
        raise InvalidValueError(
            f"{place(inside(variant, path))} would not be read as that variant, since a member "
            "gives the tag the value of another"
        )


def bad_offset(offset: int, size: int) -> InvalidValueError:
    return InvalidValueError(
        f"the offset must be from 0 to {size:,}, the data's length, not {show_int(offset)}"
    )


def checked_count(plan: Plan, given: object, room: int) -> int:
    count, tail = as_integer(given, "the count"), plan.tail
    if tail is None:
        raise InvalidValueError(f"{brief(plan.type)} ends in no open array, so it takes no count")
    if count < 0:
        raise InvalidValueError(f"the count cannot be negative, but is {show_int(count)}")
    size = (tail.offset + count * tail.plan.stride) // 8
    if size > room:
        raise InvalidValueError(
            f"{brief(plan.type)} with a count of {show_int(count)} takes {show_int(size)} bytes, "
            f"but the data has only {room:,}"
        )
    return min(count, _MOST_EMPTY_ELEMENTS)


def short_data(plan: Plan, room: int) -> InvalidValueError:
    members = plan.parts if plan.kind == RECORD else ()
    cut = (it.key for it in members if 0 <= room - it.offset // 8 < it.plan.size)
    name = next(cut, None)
    return InvalidValueError(
        f"{brief(plan.type)} takes {plan.size:,} bytes, but the data has only {room:,}"
        + (f", so {name[:80]!r} is cut off" if isinstance(name, str) else "")
    )
