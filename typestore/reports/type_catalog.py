"""The catalog of a context's own types: LLVM's structs, C's records and users' kinds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.memos import memoized
from typestore.engine.states import DEFINED
from typestore.engine.storage import body_of, state_of
from typestore.errors import TypeStoreError
from typestore.layout.base import Layout, measure
from typestore.layout.lowering import is_users
from typestore.layout.refusals import Refusal
from typestore.layout.sizedness import held_by_value
from typestore.reports.catalog import UNSET, Catalog, Outline, Part
from typestore.support.traversal import postorder, reaching
from typestore.types.digests import key_digest
from typestore.types.spelling import brief
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import Type

_C_ATTRIBUTES = ("packed", "align", "pack")
_MOST_LINES = 4


class TypeCatalog(Catalog[Type]):
    """Any types, under any names, on one target. A scalable one is given at vscale 1.

    One that can have no body, such as a prototype, is compared by how it is written.
    """

    def __init__(self, layout: Layout, types: Mapping[str, Type]) -> None:
        self.layout, self.types = layout, types
        self._spelled = cache(brief)
        self._digest = cache(lambda t: (key_digest(t), _inner_offsets(t, layout)))

    def by_name(self) -> dict[str, list[Type]]:
        return {name: [t] for name, t in self.types.items()}

    def layout_of(self, t: Type) -> TypeLayout | str:
        return _layout_of(t, self.layout)

    def is_scalable(self, t: Type) -> bool:
        return not isinstance(found := measure(t, self.layout), Refusal) and found.is_scalable

    def matrix_lines(self, member: MemberLayout) -> Sequence[MemberLayout]:
        found = self.layout_of(member.type) if is_users(member.type) else ""
        if isinstance(found, str) or found.matrix is None or (found.count or 0) > _MOST_LINES:
            return ()
        assert found.element is not None
        noun, bits = found.matrix.removesuffix("_major"), 8 * self.layout.store_size(found.element)
        return [
            MemberLayout(f"{noun} {at}", found.element, 8 * at * found.stride, bits)
            for at in range(found.count or 0)
        ]

    def spell(self, member: MemberLayout) -> str:
        return self._spelled(member.type)

    def align_of(self, member: MemberLayout) -> int:
        return member.align or self.layout.abi_align(member.type)

    def unnamed_record(self, member: MemberLayout) -> Type | None:
        return member.type if member.is_anonymous else None

    def part(self, owner: Type, member: MemberLayout) -> Part[Type]:
        t = member.type
        figures = {"type": self._spelled(t)}
        if not isinstance(owner, StructType):
            figures["align"] = str(member.align or UNSET)
        return Part(figures, t, (), self._digest(t))

    def outline(self, t: Type) -> Outline[Type]:
        body = body_of(t)
        if body is None:
            return Outline({"type": brief(t, 2000)}, [], held_by_value(t), key_digest(t))
        if body.state != DEFINED:
            return Outline({"body": "missing"}, None)
        figures = {"body": "defined"}
        if isinstance(t, StructType):
            return Outline(figures | {"packed": str(t.is_packed)}, [])
        if getattr(type(t), "_kind", None) == "c.record":
            values = {it: getattr(t, it) for it in _C_ATTRIBUTES}
            figures |= {name: UNSET if it is None else str(it) for name, it in values.items()}
        return Outline(figures, [], held_by_value(t), (body.shape, *map(key_digest, body.children)))

    def held(self, t: Type) -> Sequence[Type | str]:
        return [self._names[t]] if t in self._names else held_by_value(t)

    @cached_property
    def _names(self) -> dict[Type, str]:
        return {t: name for name, t in self.types.items() if body_of(t) is not None}


def surely_unchanged(old: Mapping[str, Type], new: Mapping[str, Type]) -> set[str]:
    """For LLVM's own structs on one target: the names that `compare` need not be given.

    To find them costs much less than to lay them out.
    """

    def key(t: Type) -> tuple[object, ...]:
        return state_of(t), isinstance(t, StructType) and t.is_packed, *map(key_digest, t.children)

    others = [t for name, t in new.items() if name not in old or key(old[name]) != key(t)]
    suspects = reaching(others, postorder(new.values(), stored_inline), stored_inline)
    return {name for name, t in new.items() if t not in suspects}


def _layout_of(t: Type, layout: Layout) -> TypeLayout | str:
    try:
        found = measure(t, layout)
        return str(found) if isinstance(found, Refusal) else layout.type_layout(t, vscale=1)
    except TypeStoreError as error:
        return str(error)


@memoized
def _inner_offsets(t: Type, layout: Layout) -> int:
    """A hash. On another target, the fields of a literal can move though its size stays."""
    if body_of(t) is not None or isinstance(found := _layout_of(t, layout), str):
        return 0
    parts = [(it.offset_in_bits, it.type) for it in found.all_members]
    if found.category == "array" and found.element is not None:
        parts.append((found.stride, found.element))
    return hash(tuple([(offset, _inner_offsets(part, layout)) for offset, part in parts]))
