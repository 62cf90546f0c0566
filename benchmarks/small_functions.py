"""The functions of instructions.rs, emitted through the llvmlite helpers as a front end would."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir

import typestore as ts
from typestore import data
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    gep,
    load_member,
    load_variant,
    parameters_c,
    return_c,
    store_member,
    store_variant,
)

I8, I32, I64, F64 = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType()


class Functions:
    """A module with all of them. `signatures` has each one's type, by name."""

    def __init__(self, layout: ts.DataLayout) -> None:
        self.ctx, self.layout = ts.Context(), layout
        self.module = ir.Module(context=ir.Context())
        self.signatures: dict[str, ts.FunctionType] = {}
        ctx, self._u32 = self.ctx, data.Int(self.ctx, 32, signed=False)
        square, rectangle = [("side", ctx.f64)], [("width", ctx.f64), ("height", ctx.f64)]
        self.shape = data.Enum(ctx, [("Empty", []), ("Square", square), ("Rectangle", rectangle)])
        self.node = ctx.identified("Node")
        self.node.set_body([ctx.i64, self._option(data.Ref(ctx, self.node))])
        self.record = data.Struct(ctx, [("flag", ctx.i8), ("count", ctx.i64), ("weight", ctx.f64)])
        self._options()
        self._sequences()
        self._results()
        self._records()

    def _options(self) -> None:
        ctx = self.ctx
        option = self._option(ctx.i32)
        it, other = self._define("match_an_option", ctx.i32, option, ctx.i32)
        for variant in self._match(option, it):
            self._return(other if variant == "None" else self._load(option, it, "Some.value"))

        option = self._option(data.Ref(ctx, ctx.i64))
        (it,) = self._define("match_an_optional_reference", ctx.i64, option)
        for variant in self._match(option, it):
            if variant == "None":
                self._return(I64(0))
            else:
                self._return(self._load(ctx.i64, self._load(option, it, "Some.value"), ""))

        inner = self._option(ctx.i1)
        option = self._option(inner)
        (it,) = self._define("match_nested_options", ctx.i32, option)
        for variant in self._match(option, it):
            if variant == "None":
                self._return(I32(7))
                continue
            held = self._load(option, it, "Some.value")
            for variant in self._match(inner, held):
                if variant == "None":
                    self._return(I32(5))
                else:
                    self._return(self._builder.zext(self._load(inner, held, "Some.value"), I32))

        (it,) = self._define("match_three_variants", ctx.f64, data.Ref(ctx, self.shape))
        factors = {"Square": ("side", "side"), "Rectangle": ("width", "height")}
        for variant in self._match(self.shape, it):
            sides = [self._load(self.shape, it, f"{variant}.{x}") for x in factors.get(variant, ())]
            self._return(self._builder.fmul(*sides) if sides else F64(0))

    def _sequences(self) -> None:
        ctx = self.ctx
        link = self.node.body[1]
        (it,) = self._define("follow_a_list", ctx.i64, link)
        total, again = self._loop(I64(0))
        for variant in self._match(link, it, first="Some"):
            if variant == "Some":
                node = self._load(link, it, "Some.value")
                value = self._load(self.node, node, "0")
                self._store(link, it, "", self._load(self.node, node, "1"))
                again(value)
            else:
                self._return(self._builder.load(total))

        view = self._slice(ctx.i32)
        (it,) = self._define("sum_a_slice", ctx.i32, view)
        builder, (total, again) = self._builder, self._loop(I32(0))
        items, length = self._load(view, it, "items"), self._load(view, it, "length")
        with builder.if_then(builder.icmp_unsigned("==", length, length.type(0))):
            self._return(builder.load(total))
        self._store(view, it, "items", gep(builder, ctx.i32, items, [1], inbounds=True))
        self._store(view, it, "length", builder.sub(length, length.type(1)))
        again(self._load(ctx.i32, items, ""))

        view, option = self._slice(ctx.i64), self._option(data.Ref(ctx, ctx.i64))
        (it,) = self._define("first_of_a_slice", option, view)
        builder, length = self._builder, self._load(view, it, "length")
        with builder.if_then(builder.icmp_unsigned("==", length, length.type(0))):
            self._return(self._make(option, "None"))
        self._return(self._make(option, "Some", self._load(view, it, "items")))

    def _results(self) -> None:
        ctx, u32 = self.ctx, self._u32
        mixed, result = self._result(data.Int(ctx, 8, signed=False)), self._result(u32)
        for name, t, error in [("a", result, I32(7)), ("a_mixed", mixed, I8(7))]:
            fails, n = self._define(f"return_{name}_result", t, ctx.i1, u32)
            with self._builder.if_then(fails):
                self._return(self._make(t, "Err", error))
            self._return(self._make(t, "Ok", self._builder.add(n, I32(1))))

        call = data.lower_call(self.signatures["return_a_result"], self.layout)
        step, fails = self._define("pass_an_error_on", result, ctx.ptr, ctx.i1)
        it = call_c(self._builder, call, step, [fails, I32(1)])
        for variant in self._match(result, it):
            value = self._load(result, it, f"{variant}.value")
            value = self._builder.mul(value, I32(3)) if variant == "Ok" else value
            self._return(self._make(result, variant, value))

    def _records(self) -> None:
        ctx, layout = self.ctx, self.layout
        (it,) = self._define("read_a_member", ctx.i64, data.Ref(ctx, self.record))
        self._return(self._load(self.record, it, "count"))

        it, side = self._define("write_a_variant", ctx.void, data.Ref(ctx, self.shape), ctx.f64)
        self._store(self.shape, it, "Square.side", side)
        store_variant(self._builder, layout, self.shape, it, "Square")
        self._return(None)

        triple = data.Struct(ctx, [(name, ctx.i64) for name in "abc"])
        (it,) = self._define("rotate_a_large_struct", triple, triple)
        made = alloca(self._builder, layout, triple)
        for to, source in zip("abc", "bca", strict=True):
            self._store(triple, made, to, self._load(triple, it, source))
        self._return(made)

    def _option(self, t: ts.Type) -> ts.Type:
        return data.Enum(self.ctx, [("None", []), ("Some", [("value", t)])])

    def _result(self, error: ts.Type) -> ts.Type:
        return data.Enum(self.ctx, [("Ok", [("value", self._u32)]), ("Err", [("value", error)])])

    def _slice(self, t: ts.Type) -> ts.Type:
        length = data.Int(self.ctx, None, signed=False)
        return data.Struct(self.ctx, [("items", data.Ref(self.ctx, t)), ("length", length)])

    def _define(self, name: str, result: ts.Type, *params: ts.Type) -> list[Any]:
        self.signatures[name] = self.ctx.function(result, params)
        self._call = data.lower_call(self.signatures[name], self.layout)
        self._builder = ir.IRBuilder(declare_c(self.module, self._call, name).append_basic_block())
        return parameters_c(self._builder, self._call)

    def _return(self, value: Any) -> None:
        return_c(self._builder, self._call, value)

    def _load(self, t: ts.Type, address: Any, path: str) -> Any:
        return load_member(self._builder, self.layout, t, address, path)

    def _store(self, t: ts.Type, address: Any, path: str, value: Any) -> None:
        store_member(self._builder, self.layout, t, address, path, value)

    def _make(self, enum: ts.Type, variant: str, value: Any = None) -> Any:
        slot = alloca(self._builder, self.layout, enum)
        if value is not None:
            self._store(enum, slot, f"{variant}.value", value)
        store_variant(self._builder, self.layout, enum, slot, variant)
        return slot

    def _match(self, enum: ts.Type, address: Any, first: str = "") -> Iterator[str]:
        """Gives each variant's name, with the builder in the block for it."""
        builder, impossible = self._builder, self._builder.append_basic_block()
        switch = builder.switch(load_variant(builder, self.layout, enum, address), impossible)
        ir.IRBuilder(impossible).unreachable()
        variants = enumerate(self.layout.type_layout(enum).variants)
        for position, variant in sorted(variants, key=lambda it: it[1].name != first):
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(I32(position), builder.block)
            yield variant.name

    def _loop(self, zero: Any) -> tuple[Any, Callable[[Any], None]]:
        """Starts a loop. Gives the address of a total, and what adds to it and goes round again."""
        builder = self._builder
        total, start = builder.alloca(zero.type), builder.append_basic_block()
        builder.store(zero, total)
        builder.branch(start)
        builder.position_at_end(start)

        def again(number: Any) -> None:
            builder.store(builder.add(builder.load(total), number), total)
            builder.branch(start)

        return total, again
