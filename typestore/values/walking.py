"""What the walks over a value share: its limits, the path for a message, and a stack."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, Protocol, TypeAlias

from typestore.description.checking import Measurer
from typestore.description.type_layout import TypeLayout
from typestore.errors import InvalidValueError
from typestore.types.spelling import brief
from typestore.types.types import Type

MAX_BYTES = 2**30
# The whole type, or else the path to a value and one more step: a name, or an element's position.
Path: TypeAlias = "Type | tuple[Path, str | int]"
# It yields the walk of a part, and is sent that walk's result.
Walk: TypeAlias = Generator[Any, Any, Any]
_MOST_STEPS_SHOWN = 12


class Target(Measurer, Protocol):
    @property
    def is_big_endian(self) -> bool: ...


def is_numpy(value: object) -> bool:
    return hasattr(type(value), "__array_interface__") and hasattr(value, "dtype")


def most_parts(size: int) -> int:
    """Unions and empty types can have any number of parts in a few bytes."""
    return 500_000 + 64 * size


def run(walk: Walk) -> Any:
    """The walk's result, at any depth. A walk may catch the InvalidValueError of a part."""
    stack, result, error = [walk], None, None
    while stack:
        try:
            stack.append(stack[-1].send(result) if error is None else stack[-1].throw(error))
            result = error = None
        except StopIteration as stop:
            stack.pop()
            result, error = stop.value, None
        except InvalidValueError as raised:
            stack.pop()
            error = raised.with_traceback(None)
    if error is not None:
        raise error
    return result


def place(path: Path) -> str:
    """Such as `lights[2].color of %Scene`."""
    steps = []
    while isinstance(path, tuple):
        path, step = path
        steps.append(f"[{step}]" if isinstance(step, int) else "." + repr(step[:60])[1:-1])
    if len(steps) > _MOST_STEPS_SHOWN:
        steps[_MOST_STEPS_SHOWN // 2 : -_MOST_STEPS_SHOWN // 2] = [" ... "]
    inside = "".join(steps[::-1]).removeprefix(".")
    return f"{inside} of {brief(path)}" if inside else f"the value of {brief(path)}"


def open_member(found: TypeLayout) -> int | None:
    """The position of a struct's last member, if no other lies after it: it may grow."""
    if found.category != "struct" or not found.members:
        return None
    *others, last = found.members
    is_last = all(it.offset_in_bits + it.size_in_bits <= last.offset_in_bits for it in others)
    return len(others) if is_last else None
