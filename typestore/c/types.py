"""C's types as kinds. They are the same on every target; a layout with a triple measures them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TypeAlias

import typestore as ts
from typestore.c import scalars
from typestore.c.checks import check_alignment, refuse_repeats, require
from typestore.c.model import model_of
from typestore.c.placing import (
    Body,
    Field,
    place_like_gcc,
    place_like_mingw,
    place_like_msvc,
    round_up,
)
from typestore.kinds import Cache, Identified, Parametric, memoized


class InC:
    __slots__ = ()

    def lower(self) -> ts.Type | None:
        """Raises UnsizedTypeError, since only `lower_for` knows the target."""
        raise ts.UnsizedTypeError("a C type depends on the target; use `abi.lower(t)` in its place")

    def __str__(self) -> str:
        assert isinstance(self, ts.Type)
        return declaration(self, "")


class Scalar(InC, Parametric, kind="c.scalar"):
    """`void` or an arithmetic type, by its name in C.

    >>> ctx = ts.Context()
    >>> Scalar(ctx, "unsigned long") is Scalar(ctx, "unsigned long")
    True
    """

    name: str

    def verify(self) -> None:
        require(self.name, str, "a scalar's name")
        if self.name not in scalars.NAMES:
            raise ts.InvalidTypeError(
                f"{self.name[:80]!r} is not a C scalar; use one of: {', '.join(scalars.NAMES)}"
            )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        model, name = model_of(layout), self.name
        if name == "void":
            raise ts.UnsizedTypeError("void has no size")
        found = layout.type_layout(model.lower_scalar(self.context, name))
        if name in scalars.COMPLEX_PARTS:
            part = Scalar(self.context, scalars.COMPLEX_PARTS[name])
            named = zip(("real", "imag"), found.members, strict=True)
            halves = tuple([it._replace(name=half, type=part) for half, it in named])
            return replace(found, category="complex", members=halves)
        if name == "_Bool":
            return replace(found, category="boolean", is_signed=False, unused_values=range(2, 256))
        is_signed = model.char_is_signed if name == "char" else not name.startswith("unsigned")
        return replace(found, is_signed=found.is_signed and is_signed, is_character="char" in name)


class Pointer(InC, Parametric, kind="c.pointer"):
    """A pointer to any type. This is `void *`:

    >>> ctx = ts.Context()
    >>> Pointer(ctx, Scalar(ctx, "void")).pointee.name
    'void'
    """

    pointee: ts.Type

    def verify(self) -> None:
        require(self.pointee, ts.Type, "the pointee")

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        model_of(layout)
        return replace(layout.type_layout(self.context.ptr), element=self.pointee)


class Array(InC, Parametric, kind="c.array"):
    """`element[count]`. With a count of None, it is the type of a flexible array member.

    >>> ctx = ts.Context()
    >>> Array(ctx, Scalar(ctx, "char"), 24).count
    24
    """

    element: ts.Type
    count: int | None

    def verify(self) -> None:
        _require_object(self.element, "an array's element")
        if _has_no_count(self.element):
            raise ts.InvalidTypeError("an array's element cannot be an array with no count")
        if self.count is not None:
            require(self.count, int, "an array's count")
            if not 0 <= self.count < 2**64:
                raise ts.InvalidTypeError("an array's count must be from 0 to 2**64 - 1")

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        model_of(layout)
        inner, count = layout_in_c(self.element, layout), self.count or 0
        # MSVC gives an empty record 4 bytes, whatever its alignment. LLVM has no such array.
        held = None if inner.size % inner.align else self.context.array(self.element, count)
        return ts.TypeLayout(
            round_up(inner.size * count, inner.align),
            inner.align,
            category="array",
            llvm_type=held,
            element=self.element,
            count=self.count,
            stride=inner.size,
        )


class Function(InC, Parametric, kind="c.function"):
    """A prototype. As in C, a parameter that is an array or a function is passed as a pointer.

    >>> ctx = ts.Context()
    >>> text = Pointer(ctx, Scalar(ctx, "char"))
    >>> printf = Function(ctx, Scalar(ctx, "int"), [text], variadic=True)
    >>> printf.params == (text,)
    True
    """

    result: ts.Type
    params: Sequence[ts.Type]
    variadic: bool = False

    def verify(self) -> None:
        require(self.result, ts.Type, "the result")
        if isinstance(self.result, (Array, *FUNCTIONS)):
            raise ts.InvalidTypeError(f"the result cannot be {self.result:.80}; use a pointer")
        require(self.params, tuple, "the parameters")
        for position, param in enumerate(self.params):
            require(param, ts.Type, f"parameter {position}")
            if is_void(param):
                raise ts.InvalidTypeError(
                    f"parameter {position} cannot be void; for `f(void)`, give an empty list"
                )
        require(self.variadic, bool, "variadic")

    def lower_for(self, layout: ts.Layout) -> None:
        raise ts.UnsizedTypeError("a function has no size")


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
        fields, context = list[Field](), self.context
        for it in members:
            try:
                require(it, Member, "it")
                _require_object(it.type, "its type")
                if it.type.context is not context:
                    raise ts.ContextMismatchError("it has a type of another context")
                require_complete(it.type, "it")
            except (TypeError, ts.TypeStoreError) as error:
                name = it.name if isinstance(it, Member) else None
                raise self._blame(len(fields), name, error) from None
            fields.append((it.name, it.type, it.bits, it.align))
        # `verify` cannot check what depends on other bodies, as an archive sets those in any order.
        has_anonymous = any(name is None and bits is None for name, _, bits, _ in fields)
        names = _distinct_names(self, fields) if has_anonymous else None
        self.set_body((tuple(fields), bool(packed), align, pack))
        if names is not None:
            _VISIBLE_NAMES.keep(context, self, names)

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

    def set_body(self, body: Body) -> None:
        """Use `define`. This takes the body as it is stored, and names a member that differs."""
        if not self.mutate(body):
            raise ts.RedefinitionError(
                f"{self:.80} {difference(self, body)}; give the new record another name"
            )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        model, body = model_of(layout), self.body
        if body is None:
            raise ts.UnsizedTypeError(f"{self:.80} is incomplete, so it has no size; define it")
        fields = body[0]
        inners = [layout_in_c(it[1], layout) for it in fields]
        for position, (name, t, bits, _) in enumerate(fields):
            if bits is not None and bits > (widest := _widest_bit_field(inners[position])):
                has = f"has {widest} bits on {model.triple}" if widest > 0 else "is no integer"
                error = ts.InvalidTypeError(f"it is a bit-field of {bits} bits, but {t:.80} {has}")
                raise self._blame(position, name, error)
        if model.record_rules == "gcc":
            return place_like_gcc(model, self.union, body, inners)
        if model.record_rules == "mingw":
            return place_like_mingw(self.union, body, inners)
        required = [_required_align(it[1], layout) for it in fields]
        return place_like_msvc(model, self.union, body, inners, required)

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
        fields, _, align, pack = body
        if align is not None or pack is not None:
            check_alignment(align, f"the alignment of {self:.80}")
            check_alignment(pack, f"the pack of {self:.80}", 16)
        for position, field in enumerate(fields):
            try:
                _check_member(field, position == len(fields) - 1)
            except (TypeError, ts.InvalidTypeError) as error:
                raise self._blame(position, field[0], error) from None
        refuse_repeats([it[0] for it in fields if it[0] is not None], self)

    def _blame(self, position: int, name: object, error: Exception) -> Exception:
        """The same error, with the member's name. To spell that ahead would slow every record."""
        label = repr(name[:80]) if isinstance(name, str) else position
        error.args = (f"member {label} of {self:.80}: {error}",)
        return error


CType: TypeAlias = Scalar | Pointer | Array | Function | Record
FUNCTIONS = (Function, ts.FunctionType)
_VISIBLE_NAMES: Cache[ts.Type, set[str]] = Cache()


def is_void(t: ts.Type) -> bool:
    return t.name == "void" if type(t) is Scalar else t is t.context.void


def layout_in_c(t: ts.Type, layout: ts.Layout) -> ts.TypeLayout:
    """In C the padding at the end is part of a type, which a kind of another family may omit."""
    found = layout.type_layout(t)
    if found.size % found.align and not isinstance(t, InC):
        return replace(found, size=round_up(found.size, found.align))
    return found


def _has_no_count(t: ts.Type) -> bool:
    return isinstance(t, Array) and t.count is None


def _widest_bit_field(found: ts.TypeLayout) -> int:
    """-1 if it is no integer."""
    held = found.llvm_type
    if found.category != "integer":
        return 1 if found.category == "boolean" else -1
    return held.width if isinstance(held, ts.IntegerType) else 8 * found.size


def decayed(t: ts.Type) -> ts.Type:
    """The type of a parameter that is declared as `t`."""
    if isinstance(t, Array):
        return Pointer(t.context, t.element)
    return Pointer(t.context, t) if isinstance(t, FUNCTIONS) else t


def signature_of(function: Function | ts.FunctionType) -> tuple[ts.Type, ...]:
    """Its result, and its parameters as they are passed."""
    is_c = isinstance(function, Function)
    return (function.result, *map(decayed, function.params)) if is_c else function.children


@memoized
def _required_align(t: ts.Type, layout: ts.Layout) -> int:
    """What MSVC keeps even in a packed record, because an `aligned` attribute asked for it."""
    found = layout.type_layout(t)
    if found.category == "array" and found.element is not None:
        return _required_align(found.element, layout)
    if isinstance(t, Record):
        asked = [found.align] if t.align else [it.align or 1 for it in t.members if it.bits is None]
    else:  # Only an attribute could have raised it above that of its members.
        natural = max([layout.abi_align(it.type) for it in found.all_members], default=found.align)
        asked = [found.align] * (found.align > natural)
    inner = [_required_align(it.type, layout) for it in found.all_members if not it.is_bit_field]
    return max([1, *asked, *inner])


def declaration(t: ts.Type, name: str, depth: int = 3) -> str:
    """Such as `int (*name)[4]`. Parameter lists within others are cut short, and then left out."""
    words = deque([_printable(name)])
    while isinstance(t, Pointer | Array | Function):
        if isinstance(t, Pointer):
            needs_parentheses = isinstance(t.pointee, Array | Function)
            words.appendleft("(*" if needs_parentheses else "*")
            words.append(")" * needs_parentheses)
        elif isinstance(t, Array):
            words.append(f"[{'' if t.count is None else t.count}]")
        else:
            shown = t.params if depth == 3 else t.params[: 8 * depth]
            params = [declaration(it, "", depth - 1) for it in shown]
            params += ["/* left out */"] * (len(shown) < len(t.params)) + ["..."] * t.variadic
            words.append(f"({', '.join(params) or 'void'})")
        t = t.children[0]
    tag = "" if not isinstance(t, Record) else "union " if t.union else "struct "
    base = _printable(t.name) if isinstance(t, Scalar | Record) else f"{t:.200}"
    return f"{tag}{base} {''.join(words)}".rstrip()


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)


def require_complete(t: ts.Type, place: str) -> None:
    """Refuses an incomplete record, any other kind with no fixed size, and an array of those."""
    while isinstance(t, Array):
        t = t.element
    if isinstance(t, Record) and t.body is None:
        raise ts.UnsizedTypeError(
            f"{place} holds {t:.80} by value, which is incomplete; "
            "define that first, or use a pointer"
        )
    if not isinstance(t, InC) and (not t.is_sized or t.is_scalable):
        raise ts.UnsizedTypeError(f"{place} holds {t:.80} by value, which has no fixed size")


def _require_object(t: ts.Type, place: str) -> None:
    require(t, ts.Type, place)
    if is_void(t) or isinstance(t, FUNCTIONS):
        raise ts.InvalidTypeError(f"{place} cannot be {t:.80}; use a pointer")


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
    return "is already defined, with another `packed`, `align` or `pack`"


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
        case (tuple(fields), bool(), _, _):
            return all(isinstance(field, tuple) and len(field) == 4 for field in fields)
    return False


def _check_member(field: Field, is_last: bool) -> None:
    name, t, bits, align = field
    _require_object(t, "its type")
    if align is not None:
        check_alignment(align, "its alignment")
    if name is not None:
        require(name, str, "its name")
    if bits is not None:
        require(bits, int, "its width")
        if isinstance(t, Scalar) and t.name in scalars.INTEGER_SIZES:
            widest = 1 if t.name == "_Bool" else 8 * scalars.INTEGER_SIZES[t.name]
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
    if not is_last and _has_no_count(t):
        raise ts.InvalidTypeError("a flexible array must be the last member")


def _distinct_names(record: Record, fields: list[Field]) -> set[str]:
    """The names that the members make visible. None may come twice."""
    # It takes over the largest set of its anonymous members, since to copy that at each level of
    # a deep nest would be quadratic.
    kept = _VISIBLE_NAMES.of(record.context)
    groups = [
        kept.pop(it[1]) if it[0] is None and it[1] in kept else set(_visible_names(it))
        for it in fields
    ]
    total, names = sum(map(len, groups)), max(groups, key=len)
    names.update(*[it for it in groups if it is not names])
    if len(names) < total:
        refuse_repeats([name for it in fields for name in _visible_names(it)], record)
    return names


def _visible_names(field: Field) -> Iterator[str]:
    """Its own name, or else those that an anonymous record adds to the record around it."""
    pending, seen = [field], set()
    for name, t, _, _ in pending:
        if isinstance(name, str):
            yield name
        elif isinstance(t, Record) and t.body is not None and t not in seen:
            seen.add(t)
            pending += t.body[0]
