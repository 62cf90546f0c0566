"""The loop that runs a plan over some bytes, and gives their value."""

from __future__ import annotations

from typing import Any

from typestore.engine.questions import answers_about, ask
from typestore.support.arguments import as_integer, require
from typestore.types.types import Type
from typestore.values import refusals
from typestore.values.memory import Memory
from typestore.values.paths import Path
from typestore.values.planning import make_plan
from typestore.values.plans import (
    ARRAY,
    ENUM,
    MATRIX,
    OPAQUE,
    SCALAR,
    Frame,
    Plan,
    enter,
    most_objects,
    path_in,
)
from typestore.values.scalars import Target

# In place of a value: its frame has been entered.
_ENTERED: Any = object()
_FARTHEST = 2**62


def unpack_value(layout: Target, t: Type, data: object, offset: Any, count: Any) -> Any:
    return unpack_planned(find_plan(t, layout), data, offset, count, t)


def find_plan(t: Type, layout: Target) -> Plan:
    """As `plan_of`, for a user's argument and with no interpreted call."""
    if not isinstance(t, Type):
        require(t, Type, "the type")
    answers = answers_about(t, layout._plans_key)
    found: Plan | None = answers.final.get(t)
    return ask(answers, t, make_plan, (t, layout)) if found is None else found


def unpack_planned(plan: Plan, data: object, offset: Any, count: Any, root: Path) -> Any:
    memory = Memory.__new__(Memory)
    memory.view(data)
    try:
        if type(offset) is not int:
            offset = as_integer(offset, "the offset")
        start = -1 if offset < 0 or offset > _FARTHEST else offset
        if not 0 <= start <= memory.size:
            raise refusals.bad_offset(offset, memory.size)
        tail_count = _admit(plan, memory.size - start, count, root)
        value = None
        if plan.block is not None and plan.tail is None:
            value = memory.read_block(plan.block, 8 * start, plan.count)
        if value is None:
            unpacker = _Unpacker.__new__(_Unpacker)
            unpacker.memory, unpacker.root, unpacker.frame = memory, root, None
            unpacker.tail_count = tail_count
            value = unpacker.run(plan, 8 * start)
        return value
    finally:
        memory.release()


def _admit(plan: Plan, room: int, count: Any, root: Path) -> int:
    """Checks that this many bytes hold the value, and gives the number of elements in its tail."""
    tail, tail_count, objects, limit = plan.tail, 0, plan.object_count, most_objects(room)
    if count is not None:
        tail_count = refusals.checked_count(plan, count, room)
    elif room < plan.size:
        raise refusals.short_data(plan, room)
    elif tail is not None and tail.plan.stride:
        tail_count = (8 * room - tail.offset) // tail.plan.stride
    if tail is not None:
        element = tail.plan.parts[0]
        each = element.plan.object_count
        objects += min(tail_count, limit // each + 1) * each
    if objects > limit:
        raise refusals.too_many_parts(limit, root)
    return tail_count


class _Unpacker:
    """A part of a union whose bytes are no value gives None: it is just not the live member."""

    memory: Memory
    root: Path
    frame: Frame | None
    tail_count: int

    def run(self, plan: Plan, offset: int) -> Any:
        try:
            return self.loop(plan, offset)
        finally:
            while self.frame is not None:  # To free a long chain at once would recurse.
                self.frame = self.frame.outer

    def loop(self, plan: Plan, offset: int) -> Any:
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
                value = None if part.word is None else self.memory.read(part.word, offset)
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
            return self.memory.get_bytes(offset, plan.stored)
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
            value = self.memory.read_block(plan.block, offset, count)
            if value is not None:
                return value if plan.name is None else (plan.name, value)
        items: Any = [] if plan.kind == ARRAY or plan.is_tuple else {}
        self.frame = enter(self.frame, plan, offset, items, count, is_open)
        return _ENTERED

    def scalar(self, plan: Plan, offset: int) -> Any:
        value = None if plan.word is None else self.memory.read(plan.word, offset)
        if value is None:
            assert plan.scalar is not None
            bits = plan.scalar.load(self.memory, offset)
            value = plan.scalar.decode(bits)
            if value is None and not self.leave_member():
                raise plan.scalar.refusal(bits, path_in(self.frame, self.root))
        return value

    def variant(self, plan: Plan, offset: int) -> Plan | None:
        found, value = plan.default, None
        if plan.parts:
            tag = plan.parts[0]
            value = None if tag.word is None else self.memory.read(tag.word, offset + tag.offset)
            if value is None:
                assert tag.plan.scalar is not None
                value = tag.plan.scalar.load(self.memory, offset + tag.offset)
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
        while frame is not None and self.frame is not None and self.frame is not frame:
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
