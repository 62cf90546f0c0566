"""Hypothesis strategies for types, contexts and data layouts, to test code that uses them.

Whatever they draw passes `verify`, and LLVM 22 reads it. Structs may be recursive, through typed
pointers. A strategy that is given no context makes a new one for each example.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from hypothesis import strategies as st

from typestore.engine.storage import roles_of
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.types.builder import StructBuilder
from typestore.types.checks import MAX_WIDTH
from typestore.types.context import Context
from typestore.types.primitives import keyword_types
from typestore.types.roles import POINTEE
from typestore.types.structs import StructType
from typestore.types.types import FLOAT_WIDTHS, Type

__all__ = ["contexts", "data_layouts", "structs", "types"]

T = TypeVar("T")

_TRIPLES = """
    x86_64-linux-gnu x86_64-linux-gnux32 x86_64-windows-msvc i386-linux-gnu i686-windows-msvc
    i686-windows-gnu aarch64-linux-gnu arm64-apple-macosx armv7-linux-gnueabihf armv7-apple-ios
    riscv32 riscv64 powerpc64le-linux-gnu powerpc64-ibm-aix s390x-linux-gnu mips-linux-gnu sparcv9
    wasm32 wasm32-emscripten nvptx64 amdgcn spirv64 hexagon m68k msp430 avr
"""
_DEPTH = 3
_WIDTHS = st.one_of(
    st.sampled_from([8, 32, 64, 16, 1, 128]),
    st.integers(1, 300),
    st.sampled_from([1000, MAX_WIDTH]),
)
_SPACES = st.sampled_from([0, 0, 0, 1, 3, 5, 270, 2**24 - 1])
_NAMES = st.one_of(
    st.sampled_from(["a", "b", "Node", "struct.anon", "a.1", "std::pair<int, char>", "7", "größe"]),
    st.binary(min_size=1, max_size=6).map(
        lambda data: data.replace(b"\0", b"0").decode("utf-8", "surrogateescape")
    ),
)


def types(ctx: Context | None = None, *, sized: bool | None = None) -> st.SearchStrategy[Type]:
    """Types of every kind. With `sized=True` each has a fixed size; with False, none at all."""
    return _drawn(ctx, lambda maker: maker.any(sized))


def structs(
    ctx: Context | None = None, *, sized: bool | None = None
) -> st.SearchStrategy[StructType]:
    """Literal and identified structs, in every state. `sized` is as for `types`."""
    return _drawn(ctx, lambda maker: maker.any_struct(sized))


def contexts() -> st.SearchStrategy[Context]:
    """New contexts with a few types in them, some of which refer to each other."""
    return _drawn(None, _Maker.fill)


@st.composite
def data_layouts(draw: st.DrawFn) -> DataLayout:
    """The layouts of real targets, and made-up ones that change any alignment."""
    if draw(st.booleans()):
        return DataLayout.for_target(draw(st.sampled_from(_TRIPLES.split())))

    def alignments(is_byte: bool = False) -> str:
        abi = 8 if is_byte else 8 << draw(st.integers(0, 5))
        return f"{abi}:{abi << draw(st.integers(0, 2))}"

    parts = [draw(st.sampled_from("eE"))]
    for letter in draw(st.lists(st.sampled_from("ifvpa"), max_size=6)):
        bits = draw(st.sampled_from([32, 64, 16, 8, 128, 24, 80, 256, 1]))
        if letter == "p":
            index_bits = draw(st.sampled_from([bits, min(bits, 32), min(bits, 16)]))
            parts.append(f"p{draw(_SPACES)}:{bits}:{alignments()}:{index_bits}")
        else:
            size = "" if letter == "a" else bits
            parts.append(f"{letter}{size}:{alignments((letter, bits) == ('i', 8))}")
    return DataLayout("-".join(parts))


def _drawn(context: Context | None, make: Callable[[_Maker], T]) -> st.SearchStrategy[T]:
    if context is not None:
        require(context, Context, "the context")

    @st.composite
    def drawn(draw: st.DrawFn) -> T:
        return make(_Maker(draw, context or Context()))

    return drawn()


class _Maker:
    """Makes the types of one example. What it draws never depends on what the context holds."""

    def __init__(self, draw: st.DrawFn, context: Context) -> None:
        self._draw = draw
        self._context = context
        # Finished structs can be held again, and unfinished ones pointed at, which makes cycles.
        self._finished: list[Type] = []
        self._named: list[Type] = []

    def fill(self) -> Context:
        for _ in range(self._draw(st.integers(0, 4))):
            self._choose([self.any_struct, self.any])(None)
        return self._context

    def any(self, sized: bool | None) -> Type:
        context = self._context
        with_size: list[Callable[[], Type]] = [lambda: self._fixed(_DEPTH)] * 6
        if sized is None:
            with_size += [self._scalable, lambda: context.x86_amx]
        without_size: list[Callable[[], Type]] = [
            lambda: self._unsized_value(_DEPTH),
            lambda: self._function(_DEPTH),
            lambda: self._choose([context.void, context.label, context.metadata, context.token]),
        ]
        makers = {True: with_size, False: without_size, None: with_size + without_size}
        return self._choose(makers[sized])()

    def any_struct(self, sized: bool | None) -> StructType:
        form = self._choose(["fixed", "fixed", "fixed", "scalable", "unsized", "opaque"])
        if sized is False and form != "opaque":
            form = "unsized"
        if sized or form == "fixed":
            return self._fixed_struct(_DEPTH)
        if form == "scalable":
            vector = self._scalable()
            return self._struct(lambda: [vector] * self._draw(st.integers(1, 3)))
        if form == "opaque":
            return self._opaque()
        return self._struct(lambda: [*self._fields(_DEPTH - 1), self._unsized_value(_DEPTH - 1)])

    def _choose(self, options: Sequence[T]) -> T:
        return options[self._draw(st.integers(0, len(options) - 1))]

    def _fixed(self, depth: int) -> Type:
        context = self._context
        makers: list[Callable[[], Any]] = [lambda: self._scalar(depth)] * 4
        if self._finished:
            makers.append(lambda: self._choose(self._finished))
        if depth > 0:
            makers += [lambda: self._fixed_struct(depth)] * 2
            makers += [
                lambda: context.array(self._fixed(depth - 1), self._choose([2, 1, 3, 0, 17])),
                lambda: context.vector(self._scalar(0), self._choose([4, 2, 1, 3, 16])),
                self._sized_target,
            ]
        made: Type = self._choose(makers)()
        return made

    def _scalar(self, depth: int) -> Type:
        context = self._context
        form = self._choose(["integer", "integer", "float", "ptr", "typed", "typed"])
        if form == "integer":
            return context.integer(self._draw(_WIDTHS))
        if form == "float":
            return self._choose([keyword_types(context)[name] for name in FLOAT_WIDTHS])
        pointee = self._pointee(depth) if form == "typed" else None
        return context.pointer(pointee, address_space=self._draw(_SPACES))

    def _pointee(self, depth: int) -> Type | None:
        form = self._choose(["named", "named", "named", "fixed", "opaque", "function"])
        if form == "named" and self._named:
            return self._choose(self._named)
        if form == "opaque":
            return self._opaque()
        if depth <= 0:
            return self._context.i8
        pointee = self._function(0) if form == "function" else self._fixed(depth - 1)
        return pointee if roles_of(pointee) & POINTEE else None

    def _fields(self, depth: int) -> list[Type]:
        return [self._fixed(depth) for _ in range(self._draw(st.integers(0, 4)))]

    def _fixed_struct(self, depth: int) -> StructType:
        struct = self._struct(lambda: self._fields(depth - 1))
        self._finished.append(struct)
        return struct

    def _struct(self, make_fields: Callable[[], list[Type]]) -> StructType:
        packed = self._choose([False, False, False, True])
        if not self._choose([False, True, True]):
            return self._context.literal(make_fields(), packed=packed)
        has_names = self._draw(st.booleans())
        with StructBuilder(self._context, self._declared(), packed=packed) as builder:
            for position, field in enumerate(make_fields()):
                builder.add(field, f"field{position}" if has_names else None)
        return builder.type

    def _declared(self) -> StructType:
        struct = self._context.fresh(self._draw(_NAMES))
        self._named.append(struct)
        return struct

    def _opaque(self) -> StructType:
        struct = self._declared()
        if self._draw(st.booleans()):
            struct.mark_opaque()
        return struct

    def _scalable(self) -> Type:
        return self._context.vector(self._scalar(0), self._choose([4, 1, 2, 3]), scalable=True)

    def _sized_target(self) -> Type:
        context = self._context
        name = self._choose(["spirv.Image", "dx.RawBuffer", "spirv.Padding"])
        return context.target(name, [context.f32], [self._draw(st.integers(0, 9))])

    def _unsized_value(self, depth: int) -> Type:
        context = self._context
        makers: list[Callable[[], Type]] = [
            self._opaque,
            lambda: context.target("acme.handle", self._fields(0), [self._choose([0, 2**32 - 1])]),
            lambda: context.literal([context.i8, self._scalable()]),
        ]
        if depth > 0:
            makers.append(lambda: context.array(self._unsized_value(depth - 1), 2))
        return self._choose(makers)()

    def _function(self, depth: int) -> Type:
        """Behind a pointer it has only scalars, since LLVM reads a parameter's body first."""
        result = self._context.void if self._draw(st.booleans()) else self._fixed(depth - 1)
        count = self._draw(st.integers(0, 3))
        params = [self._fixed(depth - 1) if depth else self._scalar(0) for _ in range(count)]
        return self._context.function(result, params, variadic=self._draw(st.booleans()))
