"""`Abi`: the questions that a compiler asks about C's types on one target."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import typestore as ts
from typestore.c.calls import Call, lower_call
from typestore.c.checks import require, shown
from typestore.c.contents import INTEGERS, require_count
from typestore.c.convention import Convention
from typestore.c.conventions import x86_64_gcc
from typestore.c.conventions.x86_64 import SystemV
from typestore.c.lowering import lower
from typestore.c.model import MODELS, DataModel, model_named, unknown_abi
from typestore.c.types import FUNCTIONS, CType, Function, Record, is_void, layout_in_c
from typestore.kinds import memoized


class Abi:
    """C on one target, as clang 22 compiles it. Get one from `for_target` or `host`.

    >>> from typestore.c import Scalar
    >>> Abi.for_target("x86_64-pc-windows-msvc").size_of(Scalar(ts.Context(), "long"))
    4

    A first query costs the number of types not yet seen, and a repeated one a lookup. The answers
    are kept in each type's context.
    """

    __slots__ = ("_lower_call", "_target")

    def __init__(self, convention: DataModel) -> None:
        if not isinstance(convention, Convention):
            raise TypeError("get an Abi from Abi.for_target(triple) or Abi.host()")
        self._target = convention
        self._lower_call = memoized(partial(lower_call, convention))

    @staticmethod
    def for_target(triple: str) -> Abi:
        """The same object for every spelling of a target. An unknown one is an error."""
        require(triple, str, "the triple")
        model = model_named(triple)
        if model is None:
            raise ts.UnsupportedTypeError(unknown_abi(triple))
        return _ABIS[model]

    @staticmethod
    def host() -> Abi:
        """The ABI of this interpreter."""
        return Abi.for_target(str(ts.DataLayout.host().triple))

    @property
    def triple(self) -> str:
        """The target's usual triple."""
        return self._target.triple

    @property
    def layout(self) -> ts.DataLayout:
        """The target's data layout, which measures C's types and what `lower` gives."""
        return self._target.layout

    def size_of(self, t: ts.Type) -> int:
        """`sizeof`, in bytes."""
        if isinstance(t, Record):  # The same, with no need to describe its members.
            return self.layout.store_size(t)
        return require_count(layout_in_c(t, self.layout)).size

    def align_of(self, t: ts.Type) -> int:
        """`_Alignof`, in bytes."""
        return self.layout.abi_align(t)

    def offsets_in_bits(self, record: ts.Type) -> tuple[int, ...]:
        """The offset of each member, unnamed ones included."""
        found = self.layout.type_layout(record)
        if found.category not in ("struct", "union"):
            raise TypeError(f"the record must be a struct or a union, not {record:.80}")
        return tuple([it.offset_in_bits for it in found.members])

    def is_signed(self, t: ts.Type) -> bool:
        """Whether an integer type has a sign. For `char`, that depends on the target."""
        require(t, ts.Type, "the type")
        if not t.is_sized or self.layout.type_layout(t).category not in INTEGERS:
            raise ts.InvalidTypeError(f"{t:.80} is not an integer type")
        return self.layout.type_layout(t).is_signed

    def lower(self, t: ts.Type) -> ts.Type:
        """The LLVM type that it has in memory, in the same context. A `_Bool` is an `i8`."""
        require(t, ts.Type, "the type")
        if isinstance(t, FUNCTIONS):
            return self.lower_call(t).type
        return t.context.void if is_void(t) else lower(t, self._target)

    def lower_call(
        self, function: Function | ts.FunctionType, *, extra: Iterable[ts.Type] = ()
    ) -> Call:
        """How to call it. `extra` are the types of one call's variadic arguments.

        >>> from typestore.c import Scalar
        >>> ctx = ts.Context()
        >>> function = Function(ctx, Scalar(ctx, "void"), [Scalar(ctx, "short")])
        >>> Abi.for_target("x86_64-linux-gnu").lower_call(function).declaration("f")
        'declare void @f(i16 signext)'
        """
        if extra == ():
            return self._lower_call(function)
        for t in (extra := tuple(extra)):
            require(t, ts.Type, "each of `extra`")
        return self._lower_call(function, *extra)

    def __repr__(self) -> str:
        return f"Abi.for_target({self.triple!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return Abi.for_target, (self.triple,)


_ABIS = {model: Abi(model) for model in MODELS}


def difference_from_gcc(call: Call) -> str | None:
    """The first value of a call that gcc passes otherwise. Only x86-64 System V is checked."""
    model = model_named(call.triple)
    return next(x86_64_gcc.differences(model, call), None) if type(model) is SystemV else None


def layout_of(target: Abi | ts.Layout) -> ts.Layout:
    if not isinstance(target, Abi | ts.Layout):
        raise TypeError(f"the layout must be an Abi or a DataLayout, not {shown(target)}")
    return target.layout if isinstance(target, Abi) else target


def layout_for(t: ts.Type, target: Abi | ts.Layout) -> ts.Layout:
    """For a C type, a layout with no known triple stands for the known target that equals it."""
    target = layout_of(target)
    if not isinstance(t, CType):
        return target
    model = model_named(target.triple or "")
    # Only the first six targets have ever stood in for a layout with another triple.
    known = MODELS if target.triple is None else MODELS[:6]
    model = model or next((it for it in known if it.layout == target), None)
    if model is None:
        raise ts.UnsupportedTypeError(
            "no target with a known C ABI has this data layout; use Abi.for_target with one of: "
            + ", ".join([it.triple for it in MODELS])
        )
    return model.layout
