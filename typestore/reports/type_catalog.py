"""The catalog of a context's own types: LLVM's structs, C's records and users' kinds."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property

from typestore.description.naming import naming_of
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.memos import memoized
from typestore.engine.states import DEFINED
from typestore.engine.storage import Body, body_of, key_children, shape_of, state_of
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import TypeStoreError
from typestore.layout.base import Layout
from typestore.layout.lowering import is_users
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal
from typestore.layout.sizedness import held_by_value
from typestore.reports.catalog import UNSET, Catalog, Outline, Part
from typestore.support.traversal import postorder, reaching
from typestore.types.digests import key_digest
from typestore.types.spelling import brief
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import Type

_MOST_LINES = 4


class TypeCatalog(Catalog[Type]):
    """Any types, under any names, on one target. A scalable one is given at vscale 1.

    One that can have no body, such as a prototype, is compared by how it is written. With no
    target, none has a layout, and all are compared in that way.
    """

    def __init__(self, layout: Layout | None, types: Mapping[str, Type]) -> None:
        self._layout, self.types = layout, types
        self._spelled = cache(brief)
        self._digest = cache(lambda t: (use_digest(t), layout and _inner_offsets(t, layout)))

    @property
    def layout(self) -> Layout:
        """For what is asked only about a type that has a layout."""
        assert self._layout is not None
        return self._layout

    def by_name(self) -> dict[str, list[Type]]:
        return {name: [t] for name, t in self.types.items()}

    def layout_of(self, t: Type) -> TypeLayout | str:
        return "there is no target" if self._layout is None else _layout_of(t, self._layout)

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
        if is_named_enum(t):
            return self._enum_outline(t)
        if body is None:
            return Outline(
                {"type": brief(t, 2000)}, [], held_by_value(t, self._layout), use_digest(t)
            )
        if body.state != DEFINED:
            return Outline({"body": "missing"}, None)
        figures = {"body": "defined"}
        if isinstance(t, StructType):
            return Outline(figures | {"packed": str(t.is_packed)}, [])
        figures |= {name: UNSET if it is None else str(it) for name, it in naming_of(t).attributes}
        return Outline(figures, [], held_by_value(t, self._layout), self._body_digest(t, body))

    def _body_digest(self, t: Type, body: Body) -> Hashable:
        if naming_of(t).attributes and not isinstance(found := self.layout_of(t), str):
            # The body of C's record also has the target that it was read for, which is no change.
            return tuple([(it.name, it.offset_in_bits, it.size_in_bits) for it in found.members])
        return (body.shape, *map(use_digest, body.children))

    def _enum_outline(self, t: Type) -> Outline[Type]:
        figures = {"type": brief(t.children[0])}
        if isinstance(found := self.layout_of(t), str):
            return Outline(figures, None, (), key_digest(t))
        values = [(f"enumerator {k}", Part[Type]({"value": str(v)})) for k, v in found.enumerators]
        return Outline(figures, values)

    def held(self, t: Type) -> Sequence[Type | str]:
        return [self._names[t]] if t in self._names else held_by_value(t, self._layout)

    @cached_property
    def _names(self) -> dict[Type, str]:
        types = self.types.items()
        return {t: name for name, t in types if body_of(t) is not None or is_named_enum(t)}


def is_named_enum(t: Type) -> bool:
    """Whether it is an enum like C's, whose key holds its name, its integer and its enumerators."""
    if not is_users(t) or body_of(t) is not None or len(t.children) != 1:
        return False
    naming = naming_of(t)
    return naming.keyword == "enum" and naming.name is not None


def use_digest(t: Type) -> Hashable:
    """Stands for a type where it is used. An enum's enumerators are compared only at the enum."""
    return _use_digest(t) if has_user_kinds(t.context) else key_digest(t)


@memoized
def _use_digest(t: Type) -> Hashable:
    parts = tuple([_use_digest(it) for it in key_children(t)])
    if is_named_enum(t):
        return hash((naming_of(t).name, parts))
    holds_no_enum = parts == tuple(map(key_digest, key_children(t)))
    return key_digest(t) if holds_no_enum else hash((repr(shape_of(t)), parts))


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
