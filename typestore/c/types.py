"""C's structs and unions. With the kinds of `basic_types.py`, they are all of C's types."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import make_dataclass
from typing import Any, TypeAlias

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
    is_void,
    layout_in_c,
    model_for,
    signature_of,
)
from typestore.c.checks import refuse_repeats
from typestore.c.members import (
    MemberBase,
    check_record,
    fields_of,
    has_anonymous,
    is_body,
    set_first_body,
)
from typestore.c.placing import Body, Field
from typestore.c.rules import ArrayRule, FunctionRule, PointerRule, RecordRule, ScalarRule
from typestore.description.naming import Naming
from typestore.description.type_layout import TypeLayout
from typestore.errors import RedefinitionError
from typestore.kinds import Identified, memoized
from typestore.layout.base import Layout, require_layout
from typestore.layout.measuring import RULES, Rule
from typestore.types.types import Type

__all__ = [
    "FUNCTIONS", "Array", "Atomic", "CType", "Enum", "Function", "InC", "Member", "Pointer",
    "Record", "Scalar", "decayed", "declaration", "is_void", "layout_in_c", "model_for",
    "signature_of",
]  # fmt: skip


class Member(MemberBase):
    """A member of a record. `bits` makes it a bit-field, and `align` is its `aligned` attribute.

    A name of None makes an unnamed bit-field, or an anonymous struct or union.

    >>> Member("mode", Scalar(Context(), "unsigned int"), bits=3).bits
    3
    """

    __slots__ = ()
    __match_args__ = ("name", "type")

    @property
    def name(self) -> str | None:
        """None for an unnamed bit-field, or an anonymous struct or union."""
        return self._field[0]

    @property
    def type(self) -> Type:
        """Its type, which for a bit-field is the declared one."""
        return self._field[1]

    @property
    def bits(self) -> int | None:
        """Its width, if it is a bit-field."""
        return self._field[2]

    @property
    def align(self) -> int | None:
        """The value of its `aligned` attribute."""
        return self._field[3]

    def __eq__(self, other: object) -> bool:
        return self._field == other._field if isinstance(other, Member) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._field)

    def __reduce__(self) -> tuple[object, ...]:
        return Member, self._field[:2], list(self._field)

    def __setstate__(self, state: list[Any]) -> None:
        name, t, bits, align = state
        MemberBase.__init__(self, name, t, bits=bits, align=align)

    def __repr__(self) -> str:
        # Nothing is checked before `define`, and Python refuses to print a very long int.
        def printed(value: object) -> str:
            is_huge = isinstance(value, int) and value.bit_length() > 128
            return "<a huge int>" if is_huge else repr(value)

        name, t, bits, align = map(printed, (self.name, self.type, self.bits, self.align))
        return f"Member(name={name}, type={t}, bits={bits}, align={align})"


# `dataclasses.replace` then takes it. A real frozen dataclass takes five times as long to make.
_twin = make_dataclass("Member", ("name", "type", "bits", "align"))
Member.__dataclass_fields__ = vars(_twin)["__dataclass_fields__"]  # type: ignore[attr-defined]


class Record(InC, Identified[Body], kind="c.record"):
    """A struct or a union. It is incomplete until `define`, and can be pointed at before that.

    >>> ctx = Context()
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
        fields = fields_of(self, members)
        if has_anonymous(fields):
            _refuse_hidden_repeats(self, fields)
        body = fields, bool(packed), align, pack
        # A subclass may have a `verify` of its own, which only `set_body` runs.
        if type(self) is not Record or not set_first_body(self, body):
            self.set_body(body)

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
        body: tuple[Any, ...] = self.body or ()
        return body[4] if len(body) > 4 else None

    def set_body(self, body: Body) -> None:
        """Use `define`. This takes the body as it is stored, and names a member that differs."""
        if not self.mutate(body) and not _differs_only_in_target(self.body, body):
            raise RedefinitionError(
                f"{self:.80} {difference(self, body)}; give the new record another name"
            )

    def lower_for(self, layout: Layout) -> TypeLayout:
        require_layout(layout)
        return layout._by_rule(self, RULES[Record])

    def verify(self) -> None:
        check_record(self)

    def __naming__(self) -> Naming:
        attributes = (("packed", self.packed), ("align", self.align), ("pack", self.pack))
        return Naming(self.name, "union" if self.union else "struct", attributes=attributes)


CType: TypeAlias = Scalar | Enum | Pointer | Array | Atomic | Function | Record


RULES.update({Scalar: ScalarRule(), Enum: Rule(), Pointer: PointerRule(), Array: ArrayRule()})
RULES.update({Atomic: Rule(), Function: FunctionRule(), Record: RecordRule()})


def difference(record: Record, new: Body) -> str:
    """Why the record has refused a body, as the rest of a sentence about it."""
    old = record.body
    if old is None:
        return "is marked opaque"
    # A record that has a body refuses a second one without verifying it.
    if not is_body(new) or not all(map(_can_be_spelled, new[0])):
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
    return old is not None and is_body(new) and len(old) != len(new) and old[:4] == new[:4]


def _can_be_spelled(field: Field) -> bool:
    name, t, *numbers = field
    are_small = all(it is None or (isinstance(it, int) and abs(it) < 2**64) for it in numbers)
    return isinstance(name, str | None) and isinstance(t, Type) and are_small


def member_declaration(member: Field) -> str:
    name, t, bits, align = member
    return declaration(t, name or "") + ("" if bits is None else f" : {bits}") + aligned(align)


def aligned(align: int | None) -> str:
    return f" __attribute__((aligned({align})))" if align else ""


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
