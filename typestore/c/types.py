"""C's structs and unions. With the kinds of `basic_types.py`, they are all of C's types."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

import typestore as ts
from typestore.c import scalars
from typestore.c.basic_types import (
    FUNCTIONS,
    Array,
    Atomic,
    Enum,
    Function,
    InC,
    Pointer,
    Scalar,
    decayed,
    declaration,
    has_no_count,
    integer_bits,
    is_void,
    layout_in_c,
    model_for,
    require_object,
    signature_of,
)
from typestore.c.checks import check_alignment, check_target, refuse_repeats
from typestore.c.placing import Body, Field, place_like_gcc, place_like_mingw, place_like_msvc
from typestore.description.naming import Naming
from typestore.kinds import Identified, Parametric, memoized
from typestore.support.arguments import as_integer, require

__all__ = [
    "FUNCTIONS", "Array", "Atomic", "CType", "Enum", "Function", "InC", "Member", "Pointer",
    "Record", "Scalar", "decayed", "declaration", "is_void", "layout_in_c", "model_for",
    "require_complete", "signature_of",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Member:
    """A member of a record. `bits` makes it a bit-field, and `align` is its `aligned` attribute.

    A name of None makes an unnamed bit-field, or an anonymous struct or union.

    >>> Member("mode", Scalar(ts.Context(), "unsigned int"), bits=3).bits
    3
    """

    name: str | None
    type: ts.Type
    _: KW_ONLY
    bits: int | None = None
    align: int | None = None

    def __repr__(self) -> str:
        # Nothing is checked before `define`, and Python refuses to print a very long int.
        def printed(value: object) -> str:
            is_huge = isinstance(value, int) and value.bit_length() > 128
            return "<a huge int>" if is_huge else repr(value)

        name, t, bits, align = map(printed, (self.name, self.type, self.bits, self.align))
        return f"Member(name={name}, type={t}, bits={bits}, align={align})"


class Record(InC, Identified[Body], kind="c.record"):
    """A struct or a union. It is incomplete until `define`, and can be pointed at before that.

    >>> ctx = ts.Context()
    >>> node = Record(ctx, "node")
    >>> node.define([Member("next", Pointer(ctx, node))])
    >>> node.members[0].type.pointee is node
    True
    """

    name: str
    union: bool = False

    def define(
        self,
        members: Iterable[Member],
        *,
        packed: bool = False,
        align: int | None = None,
        pack: int | None = None,
    ) -> None:
        """Sets the body, once. `packed` and `align` are attributes; `pack` is `#pragma pack`."""
        self.set_body((self._fields_of(members), bool(packed), align, pack))

    def _fields_of(self, members: Iterable[Member]) -> tuple[Field, ...]:
        fields, context = list[Field](), self.context
        for it in members:
            try:
                require(it, Member, "it")
                require_object(it.type, "its type")
                if it.type.context is not context:
                    raise ts.ContextMismatchError("it has a type of another context")
                require_complete(it.type, "it")
            except (TypeError, ts.TypeStoreError) as error:
                name = it.name if isinstance(it, Member) else None
                raise self._blame(len(fields), name, error) from None
            fields.append((it.name, it.type, it.bits, it.align))
        # `verify` cannot check what depends on other bodies, as an archive sets those in any order.
        if any(name is None and bits is None for name, _, bits, _ in fields):
            _refuse_hidden_repeats(self, fields)
        return tuple(fields)

    @property
    def members(self) -> tuple[Member, ...]:
        """The members, in order; empty while it is incomplete."""
        fields = self.body[0] if self.body else ()
        return tuple([Member(name, t, bits=bits, align=align) for name, t, bits, align in fields])

    @property
    def packed(self) -> bool:
        """Whether it has the `packed` attribute."""
        return self.body[1] if self.body else False

    @property
    def align(self) -> int | None:
        """The value of its `aligned` attribute. `Abi.align_of` gives its real alignment."""
        return self.body[2] if self.body else None

    @property
    def pack(self) -> int | None:
        """The `#pragma pack` that it was defined under."""
        return self.body[3] if self.body else None

    @property
    def target(self) -> str | None:
        """The only target that it is right on, if `parse_header` read it for one."""
        return self.body[4][0] if self.body and len(self.body) > 4 else None

    @property
    def _has_aligned_typedef(self) -> bool:
        """Whether the header gave some member its `align` through a typedef."""
        return bool(self.body and len(self.body) > 4 and self.body[4][1])

    def set_body(self, body: Body) -> None:
        """Use `define`. This takes the body as it is stored, and names a member that differs."""
        if not self.mutate(body) and not _differs_only_in_target(self.body, body):
            raise ts.RedefinitionError(
                f"{self:.80} {difference(self, body)}; give the new record another name"
            )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        model, body = model_for(self, layout), self.body
        if body is None:
            raise ts.UnsizedTypeError(f"{self:.80} is incomplete, so it has no size; define it")
        fields = body[0]
        inners = [layout_in_c(it[1], layout) for it in fields]
        for position, (name, t, bits, _) in enumerate(fields):
            if bits is not None and bits > (widest := integer_bits(inners[position])):
                has = f"has {widest} bits on {model.triple}" if widest > 0 else "is no integer"
                error = ts.InvalidTypeError(f"it is a bit-field of {bits} bits, but {t:.80} {has}")
                raise self._blame(position, name, error)
        if model.record_rules == "gcc":
            size, align, places = place_like_gcc(model, self.union, body, inners)
        elif model.record_rules == "mingw":
            size, align, places = place_like_mingw(self.union, body, inners)
        else:
            required = [_required_align(it[1], layout) for it in fields]
            size, align, places = place_like_msvc(model, self.union, body, inners, required)
        members = []
        for (name, t, bits, _), inner, (offset, used) in zip(fields, inners, places, strict=True):
            own = None if used == layout.abi_align(t) else used
            width, is_anonymous = 8 * inner.size if bits is None else bits, name is bits is None
            members.append(
                ts.MemberLayout(name, t, offset, width, bits is not None, is_anonymous, own)
            )
        category = "union" if self.union else "struct"
        return ts.TypeLayout(size, align, tuple(members), category=category)

    def verify(self) -> None:
        require(self.name, str, "a record's name")
        require(self.union, bool, "union")
        if not self.name:
            raise ts.InvalidTypeError("a record needs a name, even to be an anonymous member")
        body = self.body
        if body is None:
            return
        if not _is_body(body):
            raise TypeError(f"that is no body for {self:.80}; use `define`")
        fields, _, align, pack = body[:4]
        check_target(self.target)
        if align is not None or pack is not None:
            check_alignment(align, f"the alignment of {self:.80}")
            check_alignment(pack, f"the pack of {self:.80}", 16)
        for position, field in enumerate(fields):
            try:
                _check_member(field, position == len(fields) - 1)
            except (TypeError, ts.InvalidTypeError) as error:
                raise self._blame(position, field[0], error) from None
        refuse_repeats([it[0] for it in fields if it[0] is not None], self)

    def __naming__(self) -> Naming:
        attributes = (("packed", self.packed), ("align", self.align), ("pack", self.pack))
        return Naming(self.name, "union" if self.union else "struct", attributes=attributes)

    def _blame(self, position: int, name: object, error: Exception) -> Exception:
        """The same error, with the member's name. To spell that ahead would slow every record."""
        label = repr(name[:80]) if isinstance(name, str) else position
        error.args = (f"member {label} of {self:.80}: {error}",)
        return error


CType: TypeAlias = Scalar | Enum | Pointer | Array | Atomic | Function | Record


@memoized
def _required_align(t: ts.Type, layout: ts.Layout) -> int:
    """What MSVC keeps even in a packed record, because an `aligned` attribute asked for it."""
    found = layout.type_layout(t)
    if isinstance(t, Atomic):
        return 1
    if found.category == "array" and found.element is not None:
        return _required_align(found.element, layout)
    if isinstance(t, Record):
        asked = [found.align] if t.align else [it.align or 1 for it in t.members if it.bits is None]
    else:  # Only an attribute could have raised it above that of its members.
        natural = max([layout.abi_align(it.type) for it in found.all_members], default=found.align)
        asked = [found.align] * (found.align > natural)
    inner = [_required_align(it.type, layout) for it in found.all_members if not it.is_bit_field]
    return max([1, *asked, *inner])


def require_complete(t: ts.Type, place: str) -> None:
    """Refuses an incomplete record, an LLVM type with no fixed size, and an array of those."""
    while isinstance(t, Array | Atomic):
        t = t.children[0]
    if isinstance(t, Record) and t.body is None:
        raise ts.UnsizedTypeError(
            f"{place} holds {t:.80} by value, which is incomplete; "
            "define that first, or use a pointer"
        )
    if not isinstance(t, InC) and (not t.is_sized or t.is_scalable):
        raise ts.UnsizedTypeError(f"{place} holds {t:.80} by value, which has no fixed size")


def difference(record: Record, new: Body) -> str:
    """Why the record has refused a body, as the rest of a sentence about it."""
    old = record.body
    if old is None:
        return "is marked opaque"
    # A record that has a body refuses a second one without verifying it.
    if not _is_body(new) or not all(map(_can_be_spelled, new[0])):
        return "is already defined, and that is no body for a record"
    for position, (was, now) in enumerate(zip(old[0], new[0], strict=False)):
        for part, one, other in zip(("name", "type", "width", "alignment"), was, now, strict=True):
            if one != other:
                label = repr(was[0][:80]) if was[0] else position
                return (
                    f"is already defined, with another {part} for member {label}: "
                    f"`{member_declaration(was):.200}`, not `{member_declaration(now):.200}`"
                )
    if len(old[0]) != len(new[0]):
        return f"is already defined, with {len(old[0])} member(s), not {len(new[0])}"
    if old[:4] == new[:4]:
        return f"is already defined, as a header has it on {record.target}"
    return "is already defined, with another `packed`, `align` or `pack`"


def _differs_only_in_target(old: Body | None, new: Body) -> bool:
    """Whether they are one definition, once from a header and once by hand."""
    return old is not None and _is_body(new) and len(old) != len(new) and old[:4] == new[:4]


def _can_be_spelled(field: Field) -> bool:
    name, t, *numbers = field
    are_small = all(it is None or (isinstance(it, int) and abs(it) < 2**64) for it in numbers)
    return isinstance(name, str | None) and isinstance(t, ts.Type) and are_small


def member_declaration(member: Field) -> str:
    name, t, bits, align = member
    return declaration(t, name or "") + ("" if bits is None else f" : {bits}") + aligned(align)


def aligned(align: int | None) -> str:
    return f" __attribute__((aligned({align})))" if align else ""


def _is_body(body: object) -> bool:
    match body:
        case (tuple(fields), bool(), _, _) | (tuple(fields), bool(), _, _, (str(), bool())):
            return all(isinstance(field, tuple) and len(field) == 4 for field in fields)
    return False


def _check_member(field: Field, is_last: bool) -> None:
    name, t, bits, align = field
    require_object(t, "its type")
    if align is not None:
        check_alignment(align, "its alignment")
    if name is not None:
        require(name, str, "its name")
    if bits is not None:
        as_integer(bits, "its width")
        integer = t.integer if isinstance(t, Enum) else t
        if isinstance(integer, Scalar) and integer.name in scalars.INTEGER_SIZES:
            widest = 1 if integer.name == "_Bool" else 8 * scalars.INTEGER_SIZES[integer.name]
        elif isinstance(t, Parametric | Identified) and not isinstance(t, InC):
            widest = 128  # Its lowering may not be known yet, so `lower_for` checks the rest.
        elif isinstance(t, ts.IntegerType):
            widest = t.width
        else:
            raise ts.InvalidTypeError(f"a bit-field must be an integer, not {t:.80}")
        if not (narrowest := int(name is not None)) <= bits <= widest:
            raise ts.InvalidTypeError(
                f"the width of a bit-field of {t:.80} must be from {narrowest} to {widest}"
            )
    if name == "" or (name is None and bits is None and not isinstance(t, Record)):
        raise ts.InvalidTypeError("it needs a name; only a bit-field or a record may have None")
    if not is_last and has_no_count(t):
        raise ts.InvalidTypeError("a flexible array must be the last member")


def _refuse_hidden_repeats(record: Record, fields: Iterable[Field]) -> None:
    """No name may come twice among those that anonymous members make visible."""
    groups, others = _split_names(fields)
    refuse_repeats([*others, *[it for it in others for group in groups if it in group]], record)


@memoized
def _visible_names(record: Record) -> tuple[frozenset[str], ...]:
    """In sets that each have over twice the size of the next. A record shares most of them with
    its largest anonymous member, since a copy at each level of a deep nest would be quadratic."""
    groups, others = _split_names(record.body[0] if record.body else ())
    last = frozenset(others)
    while groups and len(groups[-1]) <= 2 * len(last):
        groups, last = groups[:-1], groups[-1] | last
    return (*groups, last)


def _split_names(fields: Iterable[Field]) -> tuple[tuple[frozenset[str], ...], list[str]]:
    """The names of the anonymous member that has most, and all other visible names."""
    own, nested = list[str](), list[tuple[frozenset[str], ...]]([()])
    for name, t, _, _ in fields:
        if isinstance(name, str):
            own.append(name)
        elif isinstance(t, Record):
            nested.append(_visible_names(t))
    nested.sort(key=lambda groups: sum(map(len, groups)))
    return nested.pop(), own + [name for groups in nested for it in groups for name in sorted(it)]
