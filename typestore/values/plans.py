"""What is worked out once for a type and a layout, and how far one value has got through it.

`planning.py` makes a plan, and `packing.py` and `unpacking.py` run it. Offsets are in bits.
"""

from __future__ import annotations

from typing import Any

from typestore.types.types import Type
from typestore.values.memory import Block, Word
from typestore.values.paths import Path
from typestore.values.scalars import Scalar
from typestore.values.tags import Tags

SCALAR, OPAQUE, ARRAY, RECORD, ENUM, MATRIX = range(6)
MAX_BYTES = 2**30


class Plan:
    """An enum is a choice between the plans of its variants, and a matrix between two arrays."""

    def __init__(self, kind: int, t: Type, size: int, stored: int) -> None:
        self.kind, self.type, self.size, self.stored = kind, t, size, stored
        # A record's members, or an array's one element, or an enum's tag, or a matrix's columns.
        self.parts: tuple[Part, ...] = ()
        # At most how many Python objects a value is made of.
        self.object_count = 1
        # The array of any length that it ends in.
        self.tail: Part | None = None
        # Whether zero bytes are no value of it, and the position of the part that is to blame.
        self.is_required = False
        self.required_at: int | None = None
        self.has_matrix = False

        self.scalar: Scalar | None = None
        self.word: Word | None = None
        # For an array or a record that holds only words, in this many levels.
        self.block: Block | None = None
        self.levels = 0

        # Of the elements or the members. Only an array has a stride.
        self.count, self.stride = 0, 0
        # Whether its elements are bytes that may have any value.
        self.is_bytes = False

        # The position of the part that each key of a dict goes to, or goes into.
        self.keys: dict[object, int] = {}
        self.is_union, self.is_tuple, self.is_complex = False, False, False

        self.choices: dict[str, Plan] = {}
        self.by_tag: dict[int, Plan] = {}
        # The variant that any other tag means, or the matrix in the order of memory.
        self.default: Plan | None = None
        self.tags: Tags | None = None
        # These are for a variant. With no `tag_value`, a member has taken the place of the tag.
        self.name: str | None = None
        self.tag: Part | None = None
        self.tag_value: int | None = None


class Part:
    """`key` is a member's name, or else its position."""

    def __init__(
        self, plan: Plan, offset: int, key: str | int | None = None, is_anonymous: bool = False
    ) -> None:
        self.plan, self.word, self.offset = plan, plan.word, offset
        self.key, self.is_anonymous = key, is_anonymous
        self.is_last = False


class Frame:
    """An array or a record that is under way. Frames take the place of Python's stack."""

    __slots__ = ("at", "count", "is_open", "items", "offset", "outer", "path", "plan")

    outer: Frame | None
    plan: Plan
    offset: int
    items: Any
    # The part that is under way, and the number of parts.
    at: int
    count: int
    # Whether nothing lies after it, so that its tail may have any length.
    is_open: bool
    path: Path | None


def enter(
    outer: Frame | None, plan: Plan, offset: int, items: Any, count: int, is_open: bool
) -> Frame:
    frame = Frame.__new__(Frame)
    frame.outer, frame.plan, frame.offset, frame.items = outer, plan, offset, items
    frame.at, frame.count, frame.is_open, frame.path = -1, count, is_open, None
    return frame


def path_in(frame: Frame | None, root: Path) -> Path:
    """The path to the frame's current part. Each frame keeps its own, so depth costs nothing."""
    unknown = []
    while frame is not None:
        unknown.append(frame)
        if frame.path is not None:
            break
        frame = frame.outer
    path = root
    while unknown:
        frame = unknown.pop()
        if frame.path is None:
            frame.path = path if frame.plan.name is None else (path, frame.plan.name)
        path = frame.path
        if frame.plan.kind == ARRAY:
            path = path, frame.at
        else:
            path = step_into(frame.plan.parts[frame.at], path)
    return path


def step_into(part: Part, path: Path) -> Path:
    return path if part.is_anonymous else (path, str(part.key))


def most_objects(size: int) -> int:
    """Unions and empty types can have any number of parts in a few bytes."""
    return 500_000 + 64 * size
