"""A language's own calling convention. docs/layout.md gives it in words.

Compiled code depends on each choice, so none may change.
"""

from __future__ import annotations

from typing import Literal

from typestore.c.basic_types import model_for
from typestore.c.calls import Call, build_call, is_variadic
from typestore.c.passing import NO_ATTRIBUTES, Attributes, Passing, Piece
from typestore.c.types import Function, is_void, signature_of
from typestore.engine.memos import memoized
from typestore.errors import UnsizedTypeError, UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.scalars import SINGLE, Scalar, pointee_align, scalars_of
from typestore.layout.shared_pointers import pointers_in
from typestore.support.arguments import require
from typestore.types.types import FunctionType, IntegerType, PointerType, Type, VectorType

# Which registers take a longer vector depends on the CPU features of each function.
_LONGEST_VECTOR = 16


def lower_call(function: Function | FunctionType, layout: DataLayout) -> Call:
    """How a language's own functions call each other. C cannot call them; see `c.Abi` for that.

    >>> from typestore import data
    >>> ctx, wasm = Context(), DataLayout.for_target("wasm32")
    >>> items, length = data.Ref(ctx, ctx.i32), data.Int(ctx, None, signed=False)
    >>> view = data.Struct(ctx, [("items", items), ("length", length)])
    >>> lower_call(ctx.function(ctx.i32, [view]), wasm).declaration("sum")
    'declare i32 @sum(ptr nonnull align 4, i32)'
    """
    if not isinstance(function, Function):
        require(function, FunctionType, "the function")
    require(layout, DataLayout, "the layout")
    if layout._target is None:
        raise UnsupportedTypeError(
            "a call is lowered for a target, and a layout string names none; "
            "use DataLayout.for_target(triple)"
        )
    # Equal targets may differ in what a module is told, such as a system's version.
    return _lower(function, layout._for_hooks(), layout._target.spelling)


@memoized
def _lower(function: Function | FunctionType, layout: DataLayout, spelling: str) -> Call:
    if isinstance(function, Function) and function.target is not None:
        model_for(function, layout)  # It refuses a prototype that was read for another target.
    if is_variadic(function):
        raise UnsupportedTypeError(
            f"{function:.80} is variadic, which only C's convention allows; use abi.lower_call"
        )
    result, *params = signature_of(function)
    arguments = [_passing(t, layout, f"parameter {at}") for at, t in enumerate(params)]
    if is_void(result):
        return build_call(layout, function, Passing(result, "ignored"), arguments)
    return build_call(layout, function, _passing(result, layout, "the result"), arguments)


def _passing(t: Type, layout: DataLayout, place: str) -> Passing:
    try:
        found = layout.type_layout(t)
    except UnsizedTypeError as error:
        raise UnsizedTypeError(f"{place} cannot be passed: {error}") from None
    if layout._measure(t).open_end:
        raise UnsizedTypeError(f"{place}, {t:.80}, ends in an array with no count; pass a Ref")
    context, scalars = t.context, scalars_of(t, layout)
    if scalars == ():
        return Passing(t, "ignored")
    if scalars is not None and not any(_is_long_vector(it.type, layout) for it in scalars):
        attributes = tuple([_attributes(it, layout) for it in scalars])
        if found.category == "boolean":
            return Passing(t, "value", (Piece(context.i1),), (Attributes("zeroext"),))
        if len(scalars) == 1 and (extension := _extension(scalars[0], layout)):
            attributes = (attributes[0]._replace(extension=extension),)
        pieces = tuple([Piece(it.type, it.offset) for it in scalars])
        return Passing(t, "value" if found.category in SINGLE else "pieces", pieces, attributes)
    word = layout.store_size(context.ptr)
    if found.size <= 2 * word and not pointers_in(t, layout):
        starts = range(0, found.size, word)
        words = [Piece(context.integer(8 * min(word, found.size - at)), at) for at in starts]
        return Passing(t, "pieces", tuple(words))
    LlvmForms(layout, needs_pointees=False).of(t)  # Only to refuse one that memory cannot hold.
    address = context.pointer(address_space=layout._specification.alloca_space)
    room = context.array(context.i8, found.size) if place == "the result" else None
    # The copy, or the room, belongs to this call alone.
    own = Attributes(sret=room, align=found.align, noalias=True)
    return Passing(t, "reference", (Piece(address),), (own,))


def _extension(scalar: Scalar, layout: DataLayout) -> Literal["signext", "zeroext"] | None:
    """Where only whole registers can be compared, a narrow integer arrives extended."""
    assert layout._target is not None
    if not layout._target.parts.architecture.startswith(("riscv", "loongarch")):
        return None
    t, source = scalar.type, scalar.source
    if not isinstance(t, IntegerType) or t.width >= 8 * layout.store_size(t.context.ptr):
        return None
    is_signed = source is not None and layout.type_layout(source).is_signed
    # These machines keep every 32-bit result sign-extended.
    return "signext" if is_signed or t.width == 32 else "zeroext"


def _is_long_vector(t: Type, layout: Layout) -> bool:
    return isinstance(t, VectorType) and layout.store_size(t) > _LONGEST_VECTOR


def _attributes(scalar: Scalar, layout: DataLayout) -> Attributes:
    """What LLVM may assume of a value. It has no effect on the registers."""
    if scalar.source is None:
        return NO_ATTRIBUTES
    found = layout.type_layout(scalar.source)
    if isinstance(scalar.type, PointerType):
        align = pointee_align(found, layout)
        return Attributes(nonnull=0 in found.unused_values, align=align if align > 1 else None)
    unused = found.unused_values
    if not isinstance(scalar.type, IntegerType) or scalar.type.width == 1:
        return NO_ATTRIBUTES
    if found.valid is not None:
        return Attributes(range=found.valid)
    is_whole = unused and unused.step == 1 and scalar.type.width % 8 == 0
    return Attributes(range=(unused.stop, unused.start - 1)) if is_whole else NO_ATTRIBUTES
