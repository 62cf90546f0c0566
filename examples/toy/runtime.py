"""Stage 7: what a program needs beside its own functions. It all rests on libc."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

import typestore as ts
from toy.externs import NULL, call_by_name
from toy.toy_types import signature, usize
from typestore import c, data
from typestore.interop.llvmlite import call_c, declare_c, parameters_c, return_c

LAUNCH = "launch.kernel"
# What the runtime defines or calls, and what LLVM calls to copy and to clear.
C_NAMES = ("main", "printf", "calloc", "fflush", "write", "exit", "memcpy", "memmove", "memset")

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Runtime:
    def __init__(self, module: Any, ctx: ts.Context, abi: c.Abi) -> None:
        self._module, self._ctx, self._abi = module, ctx, abi
        ptr, size = ctx.ptr, usize(ctx)
        self._prototypes = {
            "printf": ctx.function(ctx.i32, [ptr], variadic=True),
            "calloc": ctx.function(ptr, [size, size]),
            "fflush": ctx.function(ctx.i32, [ptr]),
            "write": ctx.function(size, [ctx.i32, ptr, size]),
            "exit": ctx.function(ctx.void, [ctx.i32]),
            LAUNCH: ctx.function(ctx.void, [ptr, ctx.i64]),
        }
        self.usize = ir.IntType(8 * abi.layout.alloc_size(size))

    def call(self, builder: Any, name: str, *arguments: Any, extra: Sequence[ts.Type] = ()) -> Any:
        call = self._abi.lower_call(self._prototypes[name], extra=extra)
        return call_by_name(builder, call, name, [*arguments])

    def require(self, builder: Any, condition: Any, message: Any, length: int) -> None:
        """Ends the program with the message unless the condition holds. It splits no block."""
        ctx = self._ctx
        call = self._own(ctx.function(ctx.void, [ctx.i1, ctx.ptr, usize(ctx)]))
        function = declare_c(self._module, call, "runtime.require")
        if not function.blocks:
            inner = ir.IRBuilder(function.append_basic_block())
            holds, *text = parameters_c(inner, call)
            with inner.if_then(inner.not_(holds), likely=False):
                self.call(inner, "fflush", NULL)
                self.call(inner, "write", _I32(2), *text)
                self.call(inner, "exit", _I32(1))
                inner.unreachable()
            return_c(inner, call)
        call_c(builder, call, function, [condition, message, self.usize(length)])

    def define_main(self, toy_main: Any) -> None:
        call = self._abi.lower_call(self._ctx.function(self._ctx.i32))
        builder = ir.IRBuilder(declare_c(self._module, call, "main").append_basic_block())
        call_c(builder, self._own(signature(self._ctx.void, [])), toy_main, [NULL])
        self.call(builder, "fflush", NULL)
        return_c(builder, call, _I32(0))

    def define_launch(self) -> None:
        """On the CPU, a launch is a loop that calls the kernel."""
        ctx, call = self._ctx, self._abi.lower_call(self._prototypes[LAUNCH])
        launch = declare_c(self._module, call, LAUNCH)
        entry, loop, done = (launch.append_basic_block() for _ in range(3))
        builder = ir.IRBuilder(entry)
        kernel, count = parameters_c(builder, call)
        builder.cbranch(builder.icmp_signed(">", count, _I64(0)), loop, done)
        builder.position_at_end(loop)
        index = builder.phi(_I64)
        call_c(builder, self._own(signature(ctx.void, [ctx.i64])), kernel, [NULL, index])
        following = builder.add(index, _I64(1))
        index.add_incoming(_I64(0), entry)
        index.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("<", following, count), loop, done)
        return_c(ir.IRBuilder(done), call)

    def _own(self, function: ts.FunctionType) -> c.Call:
        return data.lower_call(function, self._abi.layout)
