from __future__ import annotations

from pathlib import Path

import typestore as ts
from benchmarks import kinds, trace, workload
from benchmarks.workload import Results, each, each_pair, once
from typestore.formats import archive, llvm, mlir


def structs(count: int) -> Results:
    ctx, other = ts.Context(), ts.Context()
    results = _struct_rows(ctx, count, tuple)
    results["find by an equal, new string"] = each(ctx.identified, workload.names(count))
    results["type as a dict key"] = workload.as_dict_keys(
        [ctx.literal(body) for body in workload.bodies(count, ctx.integer)]
    )
    texts = [workload.MLIR_TEXT] * 2000
    results["read an MLIR type"] = each_pair(mlir.parse_type, [ctx] * len(texts), texts)
    from_lists = _struct_rows(other, count, list)
    results |= {row + workload.FROM_LISTS: figure for row, figure in from_lists.items()}
    return results | _other_kinds(ts.Context(), count)


def _other_kinds(ctx: ts.Context, count: int) -> Results:
    results = {}
    for turn in ("new", "repeated"):
        bodies, counts = workload.bodies(count, ctx.integer), workload.counts(count)
        firsts = [body[0] for body in bodies]
        results[f"{turn} array"] = each_pair(ctx.array, firsts, counts)
        results[f"{turn} function"] = each_pair(ctx.function, firsts, bodies)
    for turn, again in (("new", False), ("repeated", True)):
        results[f"{turn} Parametric"] = once(kinds.slices(count, again=again)) / count
        results[f"{turn} Parametric of a tuple"] = once(kinds.tuples(count, again=again)) / count
    return results


def replay(steps: list[trace.Step]) -> float:
    ctx = ts.Context()
    return trace.replay(
        steps,
        {
            "integer": ctx.integer,
            "pointer": ctx.pointer,
            "named": ctx.identified,
            "array": ctx.array,
            "vector": ctx.vector,
            "literal": ctx.literal,
            "function": ctx.function,
            "define": ctx.define,
        },
        [ctx.void, ctx.f32, ctx.f64],
    )


def _struct_rows(ctx: ts.Context, count: int, kind: type) -> Results:
    # The repeated bodies are equal to the first and not the same, so that each is compared.
    first, again = (workload.bodies(count, ctx.integer, kind) for _ in range(2))
    names = workload.names(count)
    return {
        "new literal": each(ctx.literal, first),
        "repeated literal": each(ctx.literal, again),
        "define a named struct": each_pair(ctx.define, names, again),
        "find by name": each(ctx.identified, names),
    }


def others(inputs: Path) -> Results:
    ctx, layout = ts.Context(), ts.DataLayout.host()
    bodies = workload.bodies(20_000, ctx.integer)
    results = {"bytes per literal": workload.bytes_each(ctx.literal, bodies)}
    literals = [ctx.literal(body) for body in bodies]
    results["first size query"] = each(layout.alloc_size, literals)
    results["repeated size query"] = each(layout.alloc_size, literals)

    text, stored = (inputs / "structs.ll").read_bytes(), (inputs / "structs.tsa").read_bytes()
    results["read 100,000 structs as text"] = once(lambda: llvm.parse_module(ts.Context(), text))
    results["load them from an archive"] = once(lambda: archive.loads(stored))
    if (inputs / "module.ll").exists():
        module = (inputs / "module.ll").read_text()
        results["read a C++ module"] = each(
            lambda it: llvm.parse_module(ts.Context(), it), [module] * 3
        )
    return results
