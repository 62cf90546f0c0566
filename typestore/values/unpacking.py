"""The loop that runs a plan over some bytes, and gives their value."""

from __future__ import annotations

from typing import Any

from typestore.engine.questions import answers_about
from typestore.types.types import Type
from typestore.values import plans, refusals
from typestore.values.memory import Memory
from typestore.values.paths import Path
from typestore.values.planning import plan_of
from typestore.values.plans import Frame, Plan, enter, most_objects, path_in
from typestore.values.scalars import Target

# The compiled build keeps these as C integers.
SCALAR, OPAQUE, ARRAY, ENUM, MATRIX = (
    plans.SCALAR,
    plans.OPAQUE,
    plans.ARRAY,
    plans.ENUM,
    plans.MATRIX,
)
# In place of a value: its frame has been entered.
_ENTERED: Any = object()


def unpack_value(layout: Target, t: Type, data: object, offset: Any, count: Any) -> Any:
    return unpack_planned(find_plan(t, layout), data, offset, count, t)


def find_plan(t: Type, layout: Target) -> Plan:
    found = answers_about(t, (plan_of, layout._key)).final.get(t) if isinstance(t, Type) else None
    return plan_of(t, layout) if found is None else found


def unpack_planned(plan: Plan, data: object, offset: Any, count: Any, root: Path) -> Any:
    unpacker = _Unpacker.__new__(_Unpacker)
    unpacker.root, unpacker.frame, unpacker.tail_count = root, None, 0
    unpacker.view(data)
    try:
        return unpacker.run(plan, unpacker.admit(plan, offset, count))
    finally:
        unpacker.release()
        while unpacker.frame is not None:  # To free a long chain at once would recurse.
            unpacker.frame = unpacker.frame.outer


class _Unpacker(Memory):
    """A part of a union whose bytes are no value gives None: it is just not the live member."""

    root: Path
    frame: Frame | None
    tail_count: int

    def admit(self, plan: Plan, offset: Any, count: Any) -> int:
        """Checks that the data holds the value, and gives the bit where that starts."""
        if type(offset) is not int or not 0 <= offset <= self.size:
            offset = refusals.checked_offset(offset, self.size)
        start = offset
        room, objects, tail = self.size - start, plan.object_count, plan.tail
        if count is not None:
            self.tail_count = refusals.checked_count(plan, count, room)
        elif room < plan.size:
            raise refusals.short_data(plan, room, start)
        elif tail is not None and tail.plan.stride:
            self.tail_count = (8 * room - tail.offset) // tail.plan.stride
        limit = most_objects(room)
        if tail is not None and self.tail_count:
            each = tail.plan.parts[0].plan.object_count
            objects += min(self.tail_count, limit // each + 1) * each
        if objects > limit:
            raise refusals.too_many_parts(limit, self.root)
        return 8 * start

    def run(self, plan: Plan, offset: int) -> Any:
        value = self.take(plan, offset, True)
        while self.frame is not None:
            frame = self.frame
            plan = frame.plan
            if value is not _ENTERED:
                _keep(frame, plan.parts[0 if plan.kind == ARRAY else frame.at], value)
            while True:
                frame.at += 1
                if frame.at == frame.count:
                    self.frame, value = frame.outer, _finished(plan, frame.items)
                    break
                part = plan.parts[0 if plan.kind == ARRAY else frame.at]
                offset = frame.offset + part.offset + frame.at * plan.stride
                value = None if part.word is None else self.read(part.word, offset)
                if value is None:
                    value = self.take(part.plan, offset, frame.is_open and part.is_last)
                    if self.frame is not frame:
                        break
                _keep(frame, part, value)
        return value

    def take(self, plan: Plan, offset: int, is_open: bool) -> Any:
        """The value, or `_ENTERED`."""
        if plan.kind == SCALAR:
            return self.scalar(plan, offset)
        if plan.kind == OPAQUE:
            return self.get_bytes(offset, plan.stored)
        if plan.kind == ENUM:
            variant = self.variant(plan, offset)
            if variant is None:
                return None
            plan = variant
        elif plan.kind == MATRIX:
            plan = plan.parts[0].plan
        is_tail = plan.kind == ARRAY and is_open and not plan.count
        count = self.tail_count if is_tail else plan.count
        if plan.block is not None:
            value = self.read_block(plan.block, offset, count)
            if value is not None:
                return value if plan.name is None else (plan.name, value)
        items = [] if plan.kind == ARRAY or plan.is_tuple else {}
        self.frame = enter(self.frame, plan, offset, items, count, is_open)
        return _ENTERED

    def scalar(self, plan: Plan, offset: int) -> Any:
        value = None if plan.word is None else self.read(plan.word, offset)
        if value is None:
            bits = plan.scalar.load(self, offset)
            value = plan.scalar.decode(bits)
            if value is None and not self.leave_member():
                raise plan.scalar.refusal(bits, path_in(self.frame, self.root))
        return value

    def variant(self, plan: Plan, offset: int) -> Plan | None:
        found, value = plan.default, None
        if plan.parts:
            tag = plan.parts[0]
            value = None if tag.word is None else self.read(tag.word, offset + tag.offset)
            if value is None:
                value = tag.plan.scalar.load(self, offset + tag.offset)
                found = None if tag.plan.scalar.decode(value) is None else found
            found = plan.by_tag.get(value, found)
        if found is None and not self.leave_member():
            raise refusals.no_variant(plan, value, path_in(self.frame, self.root))
        return found

    def leave_member(self) -> bool:
        """Goes back to the nearest union, if there is one."""
        frame = self.frame
        while frame is not None and not frame.plan.is_union:
            frame = frame.outer
        while frame is not None and self.frame is not frame:
            self.frame = self.frame.outer
        return frame is not None


def _keep(frame: Frame, part: Any, value: Any) -> None:
    items = frame.items
    if type(items) is list:
        items.append(value)
    elif value is None:
        pass
    elif part.is_anonymous:
        items.update(value)
    else:
        items[part.key] = value


def _finished(plan: Plan, items: Any) -> Any:
    if plan.is_complex:
        return complex(*(items if plan.is_tuple else items.values()))
    value = tuple(items) if plan.is_tuple else items
    return value if plan.name is None else (plan.name, value)
