"""`Abi`: the questions that a compiler asks about C's types on one target."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterable
from typing import Any

import typestore as ts
from typestore.c import calls
from typestore.c.calls import Call
from typestore.c.checks import require, shown
from typestore.c.convention import Convention
from typestore.c.conventions import CONVENTIONS, x86_64_gcc
from typestore.c.conventions.x86_64 import SystemV
from typestore.c.lowering import lower
from typestore.c.measuring import Measure, measure
from typestore.c.model import model_named
from typestore.c.types import (
    CType,
    Function,
    Record,
    brief,
    is_flexible,
    is_integer,
    is_void,
    require_c_type,
)
from typestore.kinds import Cache

_SYSTEMS = {"darwin": "apple-darwin", "ios": "apple-ios", "win32": "pc-windows-msvc"}


class Abi:
    """C on one target, as clang 22 compiles it. Get one from `for_target` or `host`.

    >>> from typestore.c import Scalar
    >>> Abi.for_target("x86_64-pc-windows-msvc").size_of(Scalar(ts.Context(), "long"))
    4

    A first query costs the number of types not yet seen, and a repeated one a lookup. The answers
    are kept in each type's context.
    """

    __slots__ = ("_calls", "_convention", "_layout", "_targets")

    def __init__(self, convention: type[Convention]) -> None:
        if convention not in CONVENTIONS:
            raise TypeError("get an Abi from Abi.for_target(triple) or Abi.host()")
        self._convention = convention
        self._layout = ts.DataLayout.for_target(convention.triple)
        self._targets: Cache[None, Convention] = Cache()
        self._calls: Cache[object, Call] = Cache()

    @staticmethod
    def for_target(triple: str) -> Abi:
        """The same object for every spelling of a target. An unknown one is an error."""
        require(triple, str, "the triple")
        for convention, abi in _ABIS.items():
            if convention is model_named(triple):
                return abi
        raise ts.UnsupportedTypeError(
            f"the C ABI of {triple[:80]!a} is not known; use one of these: "
            + ", ".join([convention.triple for convention in CONVENTIONS])
        )

    @staticmethod
    def host() -> Abi:
        """The ABI of this interpreter."""
        width = "" if sys.maxsize > 2**32 else "32-bit "
        system = _SYSTEMS.get(sys.platform, sys.platform)
        return Abi.for_target(f"{width}{platform.machine().lower()}-{system}")

    @property
    def triple(self) -> str:
        """The target's usual triple."""
        return self._convention.triple

    @property
    def layout(self) -> ts.DataLayout:
        """The target's data layout, which measures what `lower` gives."""
        return self._layout

    def size_of(self, t: CType) -> int:
        """`sizeof`, in bytes."""
        found = self._measure(t)
        if is_flexible(t):
            raise ts.UnsizedTypeError("an array with no count has no size")
        return found.size

    def align_of(self, t: CType) -> int:
        """`_Alignof`, in bytes."""
        return self._measure(t).align

    def offsets_in_bits(self, record: Record) -> tuple[int, ...]:
        """The offset of each member, unnamed ones included."""
        require(record, Record, "the record")
        return self._measure(record).offsets

    def is_signed(self, t: CType) -> bool:
        """Whether an integer type has a sign. For `char`, that depends on the target."""
        target = self._target(t)
        if not is_integer(t):
            raise ts.InvalidTypeError(f"{brief(t)} is not an integer type")
        return target.is_signed(t)

    def lower(self, t: CType) -> ts.Type:
        """The LLVM type that it has in memory, in the same context. A `_Bool` is an `i8`."""
        if isinstance(t, Function):
            return self.lower_call(t).type
        if not is_void(t):
            self._measure(t)
        return lower(self._target(t), t)

    def lower_call(self, function: Function, *, extra: Iterable[CType] = ()) -> Call:
        """How to call it. `extra` are the types of one call's variadic arguments.

        >>> from typestore.c import Scalar
        >>> ctx = ts.Context()
        >>> function = Function(ctx, Scalar(ctx, "void"), [Scalar(ctx, "short")])
        >>> Abi.for_target("x86_64-linux-gnu").lower_call(function).declaration("f")
        'declare void @f(i16 signext)'
        """
        extra = tuple(extra)
        key = (function, extra) if extra else function
        try:
            return self._calls.of(function.context)[key]
        except (KeyError, AttributeError, TypeError):
            pass  # A miss, or bad input, which the checks will name.
        require(function, Function, "the function")
        call = calls.lower_call(self._target(function), function, extra)
        return self._calls.keep(function.context, key, call)

    def __repr__(self) -> str:
        return f"Abi.for_target({self.triple!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Abi.for_target, (self.triple,)

    def _target(self, t: CType) -> Convention:
        require_c_type(t, "the type")
        made = self._targets.of(t.context)
        return made.get(None) or made.setdefault(None, self._convention(t.context, self._layout))

    def _measure(self, t: CType) -> Measure:
        return measure(self._target(t), t)


_ABIS = {convention: Abi(convention) for convention in CONVENTIONS}


def difference_from_gcc(call: Call) -> str | None:
    """The first value of a call that gcc passes otherwise. Only x86-64 System V is checked."""
    if call.triple != SystemV.triple:
        return None
    target = _ABIS[SystemV]._target(call.function)  # noqa: SLF001  # The class is in this file.
    return next(x86_64_gcc.differences(target, call), None)


def layout_for(t: ts.Type, target: Abi | ts.Layout) -> ts.Layout:
    """For a C type, a layout with no known triple stands for the known target that equals it."""
    if isinstance(target, Abi):
        return target.layout
    if not isinstance(target, ts.Layout):
        raise TypeError(f"the layout must be an Abi or a DataLayout, not {shown(target)}")
    if not isinstance(t, CType):
        return target
    if target.triple is not None and model_named(target.triple):
        return Abi.for_target(target.triple).layout
    for abi in _ABIS.values():
        if abi.layout == target:
            return abi.layout
    raise ts.UnsupportedTypeError(
        "no target with a known C ABI has this data layout; use Abi.for_target with one of: "
        + ", ".join([abi.triple for abi in _ABIS.values()])
    )
