"""C's types other than records, and how a declaration of any type is spelled.

A type is the same on every target, and a target measures it. One with a `target`, as
`parse_header` gives it, is an error on any other.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from typestore.c import scalars
from typestore.c.checks import check_target, refuse_repeats
from typestore.c.data_models import DataModel, model_of
from typestore.description.naming import Naming
from typestore.description.type_layout import TypeLayout
from typestore.errors import InvalidTypeError, UnsizedTypeError, UnsupportedTypeError
from typestore.kinds import Identified, Parametric
from typestore.layout.base import Layout
from typestore.layout.measuring import align_to
from typestore.layout.targets import target_named
from typestore.support.arguments import as_integer, require
from typestore.types.types import FunctionType, Type


class InC:
    """What C's kinds share."""

    __slots__ = ()

    def lower(self) -> Type | None:
        """Raises UnsizedTypeError, since only `lower_for` knows the target."""
        raise UnsizedTypeError("a C type depends on the target; use `abi.lower(t)` in its place")

    @property
    def __target__(self) -> str | None:
        """Tells `formats` the triple that a file with this type is for."""
        return self.target  # type: ignore[attr-defined, no-any-return]

    def __naming__(self) -> Naming:
        return Naming()

    def __str__(self) -> str:
        assert isinstance(self, Type)
        return declaration(self, "")


class Scalar(InC, Parametric, kind="c.scalar", added=("target",)):
    """`void` or an arithmetic type, by its name in C.

    >>> ctx = Context()
    >>> Scalar(ctx, "unsigned long") is Scalar(ctx, "unsigned long")
    True
    """

    name: str
    target: str | None = None

    def verify(self) -> None:
        require(self.name, str, "a scalar's name")
        if self.name not in scalars.NAMES:
            raise InvalidTypeError(
                f"{self.name[:80]!r} is not a C scalar; use one of: {', '.join(scalars.NAMES)}"
            )
        check_target(self.target)

    def lower_for(self, layout: Layout) -> TypeLayout:
        model, name = model_for(self, layout), self.name
        if name == "void":
            raise UnsizedTypeError("void has no size")
        found = layout.type_layout(model.lower_scalar(self.context, name))
        if name in scalars.COMPLEX_PARTS:
            part = Scalar(self.context, scalars.COMPLEX_PARTS[name])
            named = zip(("real", "imag"), found.members, strict=True)
            halves = tuple([it._replace(name=half, type=part) for half, it in named])
            return replace(found, category="complex", members=halves)
        if name == "_Bool":
            return replace(found, category="boolean", is_signed=False, unused_values=range(2, 256))
        if name.removeprefix("unsigned ") == model.aligned_to_size:
            found = replace(found, align=found.size)
        is_signed = model.char_is_signed if name == "char" else not name.startswith("unsigned")
        return replace(found, is_signed=found.is_signed and is_signed, is_character="char" in name)

    def __naming__(self) -> Naming:
        return Naming(self.name, is_void=self.name == "void")


class Enum(InC, Parametric, kind="c.enum", added=("target",)):
    """An integer type with names for some values: C23's `enum mode : int { OFF = 0, ON = 7 }`.

    >>> ctx = Context()
    >>> Enum(ctx, "mode", [("OFF", 0), ("ON", 7)], Scalar(ctx, "int")).enumerators
    (('OFF', 0), ('ON', 7))
    """

    name: str
    enumerators: Sequence[tuple[str, int]]
    integer: Scalar
    target: str | None = None

    def verify(self) -> None:
        require(self.name, str, "an enum's name")
        if not self.name:
            raise InvalidTypeError("an enum needs a name")
        require(self.integer, Scalar, "an enum's integer")
        if self.integer.name not in scalars.INTEGER_SIZES:
            raise InvalidTypeError(f"an enum's integer cannot be {self.integer}")
        require(self.enumerators, tuple, "the enumerators")
        for position, it in enumerate(self.enumerators):
            if not (type(it) is tuple and [*map(type, it)] == [str, int] and it[0]):
                raise TypeError(f"enumerator {position} of {self:.80} must be a name and an int")
        refuse_repeats([name for name, _ in self.enumerators], self, "enumerators")
        check_target(self.target)

    def lower_for(self, layout: Layout) -> TypeLayout:
        model, found = model_for(self, layout), layout.type_layout(self.integer)
        bits = 1 if found.category == "boolean" else 8 * found.size
        lowest = -(1 << bits - 1) if found.is_signed else 0
        for name, value in self.enumerators:
            if not 0 <= value - lowest < 1 << bits:
                raise InvalidTypeError(
                    f"the enumerator {name[:80]!r} of {self:.80} does not fit in "
                    f"{self.integer} on {model.triple}"
                )
        if found.category == "boolean":
            return found
        return replace(found, enumerators=self.enumerators, is_character=False)

    def __naming__(self) -> Naming:
        return Naming(self.name, "enum")


class Pointer(InC, Parametric, kind="c.pointer", added=("target",)):
    """A pointer to any type. This is `void *`:

    >>> ctx = Context()
    >>> Pointer(ctx, Scalar(ctx, "void")).pointee.name
    'void'
    """

    pointee: Type
    target: str | None = None

    def verify(self) -> None:
        require(self.pointee, Type, "the pointee")
        check_target(self.target)

    def lower_for(self, layout: Layout) -> TypeLayout:
        model_for(self, layout)
        return replace(layout.type_layout(self.context.ptr), element=self.pointee)


class Array(InC, Parametric, kind="c.array", added=("target",)):
    """`element[count]`. With a count of None, it is the type of a flexible array member.

    >>> ctx = Context()
    >>> Array(ctx, Scalar(ctx, "char"), 24).count
    24
    """

    element: Type
    count: int | None
    target: str | None = None

    def verify(self) -> None:
        require_object(self.element, "an array's element")
        if has_no_count(self.element):
            raise InvalidTypeError("an array's element cannot be an array with no count")
        if self.count is not None and not 0 <= as_integer(self.count, "an array's count") < 2**64:
            raise InvalidTypeError("an array's count must be from 0 to 2**64 - 1")
        check_target(self.target)

    def lower_for(self, layout: Layout) -> TypeLayout:
        model_for(self, layout)
        inner, count = layout_in_c(self.element, layout), self.count or 0
        # MSVC gives an empty record 4 bytes, whatever its alignment. LLVM has no such array.
        is_as_in_llvm = not inner.size % inner.align and inner.align == layout.abi_align(
            self.element
        )
        return TypeLayout(
            align_to(inner.size * count, inner.align),
            inner.align,
            category="array",
            llvm_type=self.context.array(self.element, count) if is_as_in_llvm else None,
            element=self.element,
            count=self.count,
            stride=inner.size,
        )


class Atomic(InC, Parametric, kind="c.atomic", added=("target",)):
    """`_Atomic(type)`, which may be larger and more aligned than that type.

    >>> ctx = Context()
    >>> wide = Atomic(ctx, Scalar(ctx, "long long"))
    >>> str(wide), DataLayout.for_target("armv7-linux-gnueabihf").abi_align(wide)
    ('_Atomic(long long)', 8)
    """

    type: Type
    target: str | None = None

    def verify(self) -> None:
        require_object(self.type, "the type in `_Atomic`")
        if isinstance(self.type, Array | Atomic):
            raise InvalidTypeError(f"the type in `_Atomic` cannot be {self.type:.80}")
        check_target(self.target)

    def lower_for(self, layout: Layout) -> TypeLayout:
        model, inner = model_for(self, layout), layout_in_c(self.type, layout)
        size, align = inner.size or 1, inner.align
        if 0 < inner.size <= model.largest_padded_atomic:
            size = align = 1 << (size - 1).bit_length()
        is_record = inner.category in ("struct", "union", "enum", "array")
        held = None if is_record and (size, align) != (inner.size, inner.align) else inner.llvm_type
        # Another thread may change it at any time, so it lends no values to an enum around it.
        return replace(inner, size=size, align=align, llvm_type=held, unused_values=range(0))

    def __naming__(self) -> Naming:
        return Naming(atomic=self.type)


class Function(InC, Parametric, kind="c.function", added=("target",)):
    """A prototype. As in C, a parameter that is an array or a function is passed as a pointer.

    >>> ctx = Context()
    >>> text = Pointer(ctx, Scalar(ctx, "char"))
    >>> printf = Function(ctx, Scalar(ctx, "int"), [text], variadic=True)
    >>> printf.params == (text,)
    True
    """

    result: Type
    params: Sequence[Type]
    variadic: bool = False
    target: str | None = None

    def verify(self) -> None:
        require(self.result, Type, "the result")
        if isinstance(self.result, (Array, *FUNCTIONS)):
            raise InvalidTypeError(f"the result cannot be {self.result:.80}; use a pointer")
        require(self.params, tuple, "the parameters")
        for position, param in enumerate(self.params):
            require(param, Type, f"parameter {position}")
            if is_void(param):
                raise InvalidTypeError(
                    f"parameter {position} cannot be void; for `f(void)`, give an empty list"
                )
        require(self.variadic, bool, "variadic")
        check_target(self.target)

    def lower_for(self, layout: Layout) -> None:
        if self.target is not None:
            model_for(self, layout)
        raise UnsizedTypeError("a function has no size")

    def __naming__(self) -> Naming:
        return Naming(signature=signature_of(self), is_variadic=self.variadic)


FUNCTIONS = (Function, FunctionType)


def model_for(t: Type, layout: Layout) -> DataModel:
    """The rules for a type under a layout. Refuses a type that was read for another target."""
    model = model_of(layout)
    own = t.__target__ if isinstance(t, InC) else None
    if own is not None and target_named(own).name != model.target_name:
        raise UnsupportedTypeError(
            f"{t:.80} was read from a header for {own}, and may differ on {model.triple}; "
            "give that target to parse_header, with another context"
        )
    return model


def layout_in_c(t: Type, layout: Layout) -> TypeLayout:
    """C aligns a vector by its own rule, and counts the padding at the end as part of a type."""
    found = layout.type_layout(t)
    if isinstance(t, InC):
        return found
    align = found.align
    if found.category == "vector" and found.stride:
        align = min(1 << (found.size - 1).bit_length(), model_of(layout).largest_vector_align)
    if found.size % align or align != found.align:
        return replace(found, size=align_to(found.size, align), align=align)
    return found


def is_void(t: Type) -> bool:
    return t.name == "void" if type(t) is Scalar else t is t.context.void


def is_record(t: object) -> bool:
    return isinstance(t, InC) and isinstance(t, Identified)


def has_no_count(t: Type) -> bool:
    return isinstance(t, Array) and t.count is None


def decayed(t: Type) -> Type:
    """The type of a parameter that is declared as `t`."""
    if isinstance(t, Array):
        return Pointer(t.context, t.element)
    return Pointer(t.context, t) if isinstance(t, FUNCTIONS) else t


def signature_of(function: Function | FunctionType) -> tuple[Type, ...]:
    """Its result, and its parameters as they are passed."""
    is_c = isinstance(function, Function)
    return (function.result, *map(decayed, function.params)) if is_c else function.children


def require_object(t: Type, place: str) -> None:
    require(t, Type, place)
    if is_void(t) or isinstance(t, FUNCTIONS):
        raise InvalidTypeError(f"{place} cannot be {t:.80}; use a pointer")


def innermost(t: Type) -> Type:
    """The type within all of its arrays and `_Atomic`s."""
    while isinstance(t, Array | Atomic):
        t = t.children[0]
    return t


def require_complete(t: Type, place: str) -> None:
    """Refuses an incomplete record, any other kind with no fixed size, and an array of those."""
    t = innermost(t)
    if isinstance(t, InC):
        if isinstance(t, Identified) and t.body is None:
            raise UnsizedTypeError(
                f"{place} holds {t:.80} by value, which is incomplete; "
                "define that first, or use a pointer"
            )
    elif not t.is_sized or t.is_scalable:
        raise UnsizedTypeError(f"{place} holds {t:.80} by value, which has no fixed size")


def declaration(t: Type, name: str, names: Mapping[Type, str] | None = None, depth: int = 3) -> str:
    """Such as `int (*name)[4]`. `names` has the whole spelling of some types.

    Without `names`, parameter lists within others are cut short, and then left out.
    """
    words, known = deque([printable(name)]), names or {}
    while isinstance(t, Pointer | Array | Function) and t not in known:
        if isinstance(t, Pointer):
            needs_parentheses = isinstance(t.pointee, Array | Function) and t.pointee not in known
            words.appendleft("(*" if needs_parentheses else "*")
            words.append(")" * needs_parentheses)
        elif isinstance(t, Array):
            words.append(f"[{'' if t.count is None else t.count}]")
        else:
            shown = t.params if depth == 3 or names is not None else t.params[: 8 * depth]
            params = [declaration(it, "", names, depth - 1) for it in shown]
            params += ["/* left out */"] * (len(shown) < len(t.params)) + ["..."] * t.variadic
            words.append(f"({', '.join(params) or 'void'})")
        t = t.children[0]
    if t in known:
        base = known[t]
    elif isinstance(t, Atomic):
        is_shown = depth > 0 or names is not None
        base = f"_Atomic({declaration(t.type, '', names, depth - 1) if is_shown else '...'})"
    elif isinstance(t, InC):
        naming = t.__naming__()
        base = f"{naming.keyword or ''} {printable(naming.name or '')}".lstrip()
    else:
        base = f"{t:.200}"
    return f"{base} {''.join(words)}".rstrip()


def printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
