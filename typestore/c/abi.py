"""`Abi`: the questions that a compiler asks about C's types on one target."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import Literal, TypeAlias

from typestore.c.call_lowering import lower_call
from typestore.c.calls import Call
from typestore.c.contents import INTEGERS
from typestore.c.convention import Convention
from typestore.c.conventions import convention_of
from typestore.c.data_models import model_of
from typestore.c.lowering import lower
from typestore.c.stored_calls import accept_stored_calls
from typestore.c.types import FUNCTIONS, Function, Record, is_void, layout_in_c
from typestore.errors import InvalidTypeError, UnsizedTypeError, UnsupportedTypeError
from typestore.kinds import memoized
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.targets import host_triple, target_named
from typestore.support.arguments import require
from typestore.types.types import FunctionType, Type

Compiler: TypeAlias = Literal["clang"] | None


class Abi(DataLayout):
    """A target with C's calling convention. Get one from `for_target` or `host`.

    >>> from typestore.c import Scalar
    >>> Abi.for_target("x86_64-pc-windows-msvc").size_of(Scalar(Context(), "long"))
    4

    It is a `DataLayout`, so whatever takes a layout takes it.
    """

    __slots__ = ("_compiler", "_convention", "_layout", "_lower_call")

    _compiler: Compiler
    _convention: Convention
    _layout: DataLayout
    _lower_call: Callable[..., Call]

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("get an Abi from Abi.for_target(triple) or Abi.host()")

    @classmethod
    def for_target(cls, triple: str, compiler: Compiler = None) -> Abi:
        """A target whose convention is not known is an error.

        With no `compiler`, the platform's own may have built the other side of a call, and what
        it may misread is refused. "clang" says that clang or typestore built both sides.
        """
        require(triple, str, "the triple")
        if compiler is not None:
            require(compiler, str, "the compiler")
            if compiler != "clang":
                raise UnsupportedTypeError(
                    f"the compiler must be None or 'clang', not {compiler[:80]!r}"
                )
        convention_of(triple)  # Only so that a refusal names the triple as it was given.
        return _abi(target_named(str(triple)).spelling, None if compiler is None else "clang")

    @classmethod
    def host(cls, compiler: Compiler = None) -> Abi:
        """The ABI of this interpreter."""
        return cls.for_target(host_triple(), compiler)

    @property
    def triple(self) -> str:
        """The target that was asked for, as LLVM normalizes it."""
        return target_named(str(self._triple)).triple

    @property
    def layout(self) -> DataLayout:
        """The same target, without the convention."""
        return self._layout

    @property
    def compiler(self) -> Compiler:
        """None, or "clang" if the platform's own compiler built neither side."""
        return self._compiler

    def size_of(self, t: Type) -> int:
        """`sizeof`, in bytes."""
        if isinstance(t, Record):  # The same, with no need to describe its members.
            return self.layout.store_size(t)
        found = layout_in_c(t, self.layout)
        if found.category == "array" and found.count is None:
            raise UnsizedTypeError("an array with no count has no size")
        return found.size

    def align_of(self, t: Type) -> int:
        """`_Alignof`, in bytes."""
        if isinstance(t, Record):
            return self.layout.abi_align(t)
        return layout_in_c(t, self.layout).align

    def offsets_in_bits(self, record: Type) -> tuple[int, ...]:
        """The offset of each member, unnamed ones included."""
        found = self.layout.type_layout(record)
        if found.category not in ("struct", "union"):
            raise TypeError(f"the record must be a struct or a union, not {record:.80}")
        return tuple([it.offset_in_bits for it in found.members])

    def is_signed(self, t: Type) -> bool:
        """Whether an integer type has a sign. For `char`, that depends on the target."""
        require(t, Type, "the type")
        with suppress(UnsizedTypeError):
            if (found := self.layout.type_layout(t)).category in INTEGERS:
                return found.is_signed
        raise InvalidTypeError(f"{t:.80} is not an integer type")

    def lower(self, t: Type) -> Type:
        """The LLVM type that it has in memory, in the same context. A `_Bool` is an `i8`."""
        require(t, Type, "the type")
        if isinstance(t, FUNCTIONS):
            return self.lower_call(t).type
        return t.context.void if is_void(t) else lower(t, self._convention.model)

    def lower_call(self, function: Function | FunctionType, *, extra: Iterable[Type] = ()) -> Call:
        """How to call it. `extra` are the types of one call's variadic arguments.

        >>> from typestore.c import Scalar
        >>> ctx = Context()
        >>> function = Function(ctx, Scalar(ctx, "void"), [Scalar(ctx, "short")])
        >>> Abi.for_target("x86_64-linux-gnu").lower_call(function).declaration("f")
        'declare void @f(i16 signext)'
        """
        if extra == ():
            return self._lower_call(function)
        for t in (extra := tuple(extra)):
            require(t, Type, "each of `extra`")
        return self._lower_call(function, *extra)

    def _for_hooks(self) -> DataLayout:
        return self._layout

    def __eq__(self, other: object) -> bool:
        """With no `compiler`, it also equals its `layout`."""
        if not isinstance(other, Layout):
            return NotImplemented
        compiler = other._compiler if isinstance(other, Abi) else None
        return self._key == other._key and self._compiler == compiler

    def __ne__(self, other: object) -> bool:
        """The compiled base has its own, which would not ask `__eq__`."""
        return not self == other

    def __hash__(self) -> int:
        return hash((self._key, self._compiler) if self._compiler else self._key)

    def __repr__(self) -> str:
        compiler = f", compiler={self._compiler!r}" if self._compiler else ""
        return f"Abi.for_target({self._triple!r}{compiler})"

    def __reduce__(self) -> tuple[object, ...]:
        return Abi.for_target, (self._triple, self._compiler)


def abi_of(layout: DataLayout) -> Abi | None:
    """The layout if it is an `Abi`, or else its target's. None if that has no known convention."""
    try:
        return layout if isinstance(layout, Abi) else Abi.for_target(str(layout.triple))
    except UnsupportedTypeError:
        return None


@cache
def _abi(triple: str, compiler: Compiler) -> Abi:
    """One object for each, since a context keeps the calls of each object apart."""
    abi = Abi.__new__(Abi)
    abi._become(triple)
    abi._layout, abi._compiler = DataLayout.for_target(triple), compiler
    abi._convention = convention_of(triple)(model_of(abi._layout))
    abi._lower_call = memoized(partial(lower_call, abi, abi._convention))
    return abi


accept_stored_calls(Abi.for_target)
