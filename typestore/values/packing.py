"""The loop that runs a plan over a value, and gives its bytes."""

from __future__ import annotations

from typing import Any

from typestore.types.types import Type
from typestore.values import forms, refusals
from typestore.values.memory import Memory, Word
from typestore.values.numpy_values import Copy
from typestore.values.paths import Path
from typestore.values.plans import (
    ARRAY,
    ENUM,
    MATRIX,
    MAX_BYTES,
    OPAQUE,
    SCALAR,
    Frame,
    Plan,
    enter,
    most_objects,
    path_in,
)
from typestore.values.scalars import Target
from typestore.values.unions import SharedBits
from typestore.values.unpacking import find_plan

_LEFT_OUT: Any = forms.LEFT_OUT


def pack_value(layout: Target, t: Type, value: object) -> bytes:
    return pack_planned(find_plan(t, layout), value, None, None)


def pack_planned(plan: Plan, value: object, symbol_class: Any, symbols: Any) -> bytes:
    """A pointer whose value is of `symbol_class` is added to `symbols`: its offset in bits, its
    `Scalar`, its value and its path."""
    if plan.size > MAX_BYTES:
        raise refusals.too_many_bytes(plan.size, plan.type)
    memory = Memory.__new__(Memory)
    memory.resize(plan.size)
    if plan.block is None or not memory.write_block(plan.block, 0, plan.count, value):
        packer = _Packer.__new__(_Packer)
        packer.memory, packer.root, packer.frame, packer.objects = memory, plan.type, None, 0
        packer.symbol_class, packer.symbols = symbol_class, symbols
        packer.shared = packer.union = None
        try:
            packer.run(plan, value)
        finally:
            while packer.frame is not None:  # To free a long chain at once would recurse.
                packer.frame = packer.frame.outer
    return memory.packed()


class _Packer:
    """It knows dicts, lists, tuples and bytes. `forms.py` turns other values into those."""

    memory: Memory
    root: Path
    frame: Frame | None
    objects: int
    symbol_class: Any
    symbols: Any
    # While a union of which several members are given is under way, all writes go to `shared`.
    shared: Any
    union: Frame | None

    def run(self, plan: Plan, value: object) -> None:
        self.put(plan, value, 0, True)
        while self.frame is not None:
            frame = self.frame
            plan = frame.plan
            while self.frame is frame:
                frame.at += 1
                if frame.at == frame.count:
                    self.leave(frame)
                    break
                part = plan.parts[0 if plan.kind == ARRAY else frame.at]
                item = frame.items[frame.at]
                offset = frame.offset + part.offset + frame.at * plan.stride
                if item is _LEFT_OUT:
                    if part.plan.is_required and not plan.is_union:
                        raise refusals.left_out(part.plan, self.path())
                elif not self.is_written(part.word, item, offset):
                    self.put(part.plan, item, offset, frame.is_open and part.is_last)

    def path(self) -> Path:
        return path_in(self.frame, self.root)

    def put(self, plan: Plan, value: Any, offset: int, is_open: bool) -> None:
        """Writes the value, or enters its frame."""
        if plan.kind == SCALAR:
            self.scalar(plan, value, offset)
            return
        if plan.kind == ENUM:
            variant = None
            if type(value) is tuple and len(value) == 2 and type(value[0]) is str:
                variant = plan.choices.get(value[0])
            if variant is not None:
                plan, value = variant, value[1]
            else:
                plan, value = forms.chosen_variant(plan, value, self.path())
        elif plan.kind == MATRIX:
            plan, value = forms.chosen_lines(plan, value, self.path())
        if plan.kind != ARRAY and self.is_written_whole(plan, value, plan.count, offset):
            if plan.tag is not None:
                self.mark(plan, offset)
            return
        form = type(value)
        if plan.kind == ARRAY:
            is_plain = form is list or form is tuple or (form is bytes and plan.is_bytes)
        else:
            is_plain = (form is dict or form is list or form is tuple) and plan.kind != OPAQUE
        if not is_plain:
            value = forms.plain(plan, value, is_open, self.shared is None, self.path())
        if type(value) is Copy:
            self.make_room(plan, value.count, offset, is_open)
            self.put_bytes(value.data, offset)
        elif plan.kind == ARRAY:
            self.elements(plan, value, offset, is_open)
        else:
            self.members(plan, value, offset, is_open)

    def scalar(self, plan: Plan, value: Any, offset: int) -> None:
        if self.is_written(plan.word, value, offset):
            return
        scalar, path = plan.scalar, self.path()
        assert scalar is not None
        if (
            self.symbols is not None
            and scalar.category == "pointer"
            and isinstance(value, self.symbol_class)
        ):
            if self.shared is not None:
                raise refusals.shared_symbol(path)
            self.symbols.append((offset, scalar, value, path))
            bits = 1 << scalar.bits - 2  # A likely address, for an enum whose tag is here.
        else:
            value = forms.number(plan, value, path)
            if type(value) is Copy:
                self.put_bytes(value.data, offset)
                return
            bits = scalar.encode(value, path)
        if self.shared is None:
            scalar.store(self.memory, offset, bits)
        else:
            self.shared.add(offset, scalar, bits, path)

    def put_bytes(self, data: Any, offset: int) -> None:
        if self.shared is None:
            self.memory.set_bytes(offset, data)
        else:
            self.shared.add_bytes(offset, data, self.path())

    def make_room(self, plan: Plan, count: int, offset: int, is_open: bool) -> None:
        """For this many elements."""
        if count != plan.count:
            size = forms.size_for(plan, count, is_open, self.path()) + offset // 8
            if size > self.memory.size:
                self.memory.resize(size)

    def is_written(self, word: Word | None, value: Any, offset: int) -> bool:
        return word is not None and self.shared is None and self.memory.write(word, offset, value)

    def is_written_whole(self, plan: Plan, value: Any, count: int, offset: int) -> bool:
        if plan.block is None or self.shared is not None:
            return False
        return self.memory.write_block(plan.block, offset, count, value)

    def elements(self, plan: Plan, items: Any, offset: int, is_open: bool) -> None:
        count = max(len(items), plan.count) if type(items) is bytes else len(items)
        self.make_room(plan, count, offset, is_open)
        if self.is_written_whole(plan, items, count, offset):
            return
        if type(items) is bytes:
            self.put_bytes(items.ljust(count, b"\0"), offset)
        else:
            self.begin(plan, items, count, offset, False)

    def members(self, plan: Plan, value: Any, offset: int, is_open: bool) -> None:
        if type(value) is dict:
            items = self.by_position(plan, value)
        elif plan.is_union or len(value) != plan.count:
            items = forms.union_members(plan, value, self.path())
        else:
            items = value
        self.begin(plan, items, plan.count, offset, is_open)
        if plan.is_union and self.shared is None:
            given = 0
            for item in items:
                given += item is not _LEFT_OUT
            if given > 1:
                self.shared, self.union = SharedBits(offset, plan.size), self.frame

    def by_position(self, plan: Plan, value: dict[Any, Any]) -> list[Any]:
        parts, at = plan.parts, 0
        items = [_LEFT_OUT] * len(parts)
        for key, item in value.items():
            part = parts[at] if at < len(parts) else None
            if part is None or part.key is not key or part.is_anonymous:
                found = plan.keys.get(key)
                if found is None:
                    raise refusals.no_member(plan, key, self.path())
                at = found
                part = parts[at]
            if not part.is_anonymous:
                items[at] = item
            elif items[at] is _LEFT_OUT:
                items[at] = {key: item}
            else:
                items[at][key] = item
            at += 1
        return items

    def begin(self, plan: Plan, items: Any, count: int, offset: int, is_open: bool) -> None:
        self.objects += count
        if self.objects > most_objects(self.memory.size):
            raise refusals.too_many_parts(most_objects(self.memory.size), self.root)
        self.frame = enter(self.frame, plan, offset, items, count, is_open)

    def leave(self, frame: Frame) -> None:
        self.frame = frame.outer
        if frame.plan.tag is not None:
            self.mark(frame.plan, frame.offset)
        if frame is self.union:
            self.shared.write_to(self.memory)
            self.shared = self.union = None

    def mark(self, variant: Plan, start: int) -> None:
        """Writes the tag. Where a member has taken its place, checks what that has written."""
        tag = variant.tag
        assert tag is not None
        offset = start + tag.offset
        if variant.tag_value is not None:
            self.scalar(tag.plan, variant.tag_value, offset)
        elif self.shared is not None:
            self.shared.untagged.append((variant, offset, self.path()))
        else:
            value = None if tag.word is None else self.memory.read(tag.word, offset)
            if value is None or value in variant.by_tag:
                refusals.check_untagged(self.memory, variant, offset, self.path())
