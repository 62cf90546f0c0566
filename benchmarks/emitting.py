"""Times the helpers that emit code, beside llvmlite's own builder on the same instructions."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore import c, data
from typestore.interop.llvmlite import (
    call_c,
    declare_c,
    load_member,
    load_variant,
    member_address,
    store_member,
    store_variant,
    to_llvmlite,
)

TRIPLE = "x86_64-unknown-linux-gnu"
TYPES, USES = 1000, 3
I32, F64 = ir.IntType(32), ir.DoubleType()


class _Program:
    """New structs of 3 to 7 fields, one of them an earlier struct. Only their sizes are known."""

    def __init__(self) -> None:
        self.ctx = ctx = ts.Context()
        self.layout, rng = ts.DataLayout.for_target(TRIPLE), random.Random(0)
        self.module = ir.Module(context=ir.Context())
        function = ir.Function(self.module, ir.FunctionType(I32, [ir.PointerType()]), "f")
        self.builder, self.pointer = ir.IRBuilder(function.append_basic_block()), function.args[0]
        scalars = [ctx.i8, ctx.i16, ctx.i32, ctx.i64, ctx.f32, ctx.f64, data.Ref(ctx, ctx.i64)]
        self.types: list[Any] = [data.Struct(ctx, [(it, ctx.i32) for it in "abc"])]
        while len(self.types) < TYPES:
            parts = [rng.choice(self.types), *rng.choices(scalars, k=rng.randint(2, 6))]
            rng.shuffle(parts)
            fields = [(f"f{len(self.types)}_{at}", it) for at, it in enumerate(parts)]
            self.types.append(data.Struct(ctx, fields))
        for t in self.types:
            self.layout.alloc_size(t)

    def held(self, t: ts.Type) -> Any:
        return to_llvmlite(t, self.module.context, layout=self.layout)


def _each(helper: Callable[..., object], uses: list[Any]) -> None:
    for arguments in uses:
        helper(*arguments)


def _members(operation: str, is_ours: bool) -> Job:
    program = _Program()
    builder, layout, pointer = program.builder, program.layout, program.pointer
    uses: list[Any] = [(t, at, *t.fields[at]) for t in program.types for at in range(USES)]
    if operation == "store":  # A record would be copied, which is no work of `gep` and `store`.
        uses = [(t, *_scalars(t)[turn]) for t in program.types for turn in (0, 1, -1)]
    if is_ours and operation == "store":
        stores = [(t, name, program.held(of)(None)) for t, _, name, of in uses]
        return partial(
            _each, store_member, [(builder, layout, t, pointer, *it) for t, *it in stores]
        )
    if is_ours:
        helper = load_member if operation == "load" else member_address
        return partial(_each, helper, [(builder, layout, t, pointer, it) for t, _, it, _ in uses])
    steps = [(program.held(t), at, program.held(of)) for t, at, _, of in uses]
    values = [held(None) for _, _, held in steps]

    def by_hand() -> None:
        for (struct, at, held), value in zip(steps, values, strict=True):
            address = builder.gep(pointer, [I32(0), I32(at)], source_etype=struct)
            if operation == "load":
                builder.load(address, typ=held)
            elif operation == "store":
                builder.store(value, address)

    return by_hand


def _scalars(t: data.Struct) -> list[tuple[int, str | None, ts.Type]]:
    return [(at, *it) for at, it in enumerate(t.fields) if not isinstance(it[1], data.Struct)]


def _variants(is_load: bool, is_ours: bool) -> Job:
    program = _Program()
    builder, layout, pointer = program.builder, program.layout, program.pointer
    enums = [
        data.Enum(program.ctx, [("A", t.fields[:1]), ("B", t.fields[1:2]), ("C", t.fields[2:])])
        for t in program.types
    ]
    for t in enums:
        layout.alloc_size(t)
    uses = [(t, name) for t in enums for name in "ABC"]
    if is_ours and is_load:
        return partial(_each, load_variant, [(builder, layout, t, pointer) for t, _ in uses])
    if is_ours:
        return partial(_each, store_variant, [(builder, layout, t, pointer, it) for t, it in uses])
    byte = ir.IntType(8)
    tagged = ir.LiteralStructType([byte, ir.ArrayType(byte, 15)])

    def by_hand() -> None:
        for _ in uses:
            address = builder.gep(pointer, [I32(0), I32(0)], source_etype=tagged)
            if is_load:
                builder.zext(builder.load(address, typ=byte), I32)
            else:
                builder.store(byte(1), address)

    return by_hand


def _calls(is_ours: bool) -> Job:
    program = _Program()
    builder, int_, double = (
        program.builder,
        *[c.Scalar(program.ctx, it) for it in ("int", "double")],
    )
    call = c.Abi.for_target(TRIPLE).lower_call(c.Function(program.ctx, double, [double, int_]))
    callee, arguments = declare_c(program.module, call, "ldexp"), [F64(1), I32(2)]
    if is_ours:
        return partial(_each, call_c, [(builder, call, callee, arguments)] * TYPES * USES)
    return partial(_each, builder.call, [(callee, arguments)] * TYPES * USES)


ROWS: dict[str, Callable[[bool], Job]] = {
    "`load_member`, three times for each new struct": partial(_members, "load"),
    "`store_member`, likewise": partial(_members, "store"),
    "`member_address`, likewise": partial(_members, "address"),
    "`load_variant`, three times for each new enum": partial(_variants, True),
    "`store_variant`, likewise": partial(_variants, False),
    "a repeated `call_c` with two scalars": _calls,
}


def main() -> None:
    rows = [["", "typestore", "the builder", "ratio"]]
    for title, prepare in ROWS.items():
        ours, theirs = least_in_turns([partial(prepare, True), partial(prepare, False)], 7)
        times = [duration(it / (TYPES * USES)) for it in (ours, theirs)]
        rows.append([title, *times, ratio(ours / theirs)])
    print_table(rows)


if __name__ == "__main__":
    main()
