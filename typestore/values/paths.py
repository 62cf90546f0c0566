"""Where in a value something is, for a message."""

from __future__ import annotations

from typing import TypeAlias

from typestore.types.spelling import brief
from typestore.types.types import Type

# The whole type, or else the path to a value and one more step: a name, or an element's position.
Path: TypeAlias = "Type | tuple[Path, str | int]"
_MOST_STEPS_SHOWN = 12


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
