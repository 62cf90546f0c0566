from __future__ import annotations

from pathlib import Path

import typestore as ts
from benchmarks import workload
from benchmarks.workload import Results, each, each_pair, once
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir


def structs(count: int) -> Results:
    ctx, other = ts.Context(), ts.Context()
    results = _struct_rows(ctx, count, tuple)
    results["find by an equal, new string"] = each(ctx.identified, workload.names(count))
    results["type as a dict key"] = workload.as_dict_keys(
        [ctx.literal(body) for body in workload.bodies(count, ctx.integer)]
    )
    from_lists = _struct_rows(other, count, list)
    return results | {row + workload.FROM_LISTS: figure for row, figure in from_lists.items()}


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
    results["read an MLIR type"] = each_pair(
        mlir.parse_type, [ctx] * 2000, [workload.MLIR_TEXT] * 2000
    )

    text, stored = (inputs / "structs.ll").read_bytes(), (inputs / "structs.tsa").read_bytes()
    results["read 100,000 structs as text"] = once(lambda: llvm.parse_module(ts.Context(), text))
    results["load them from an archive"] = once(lambda: archive.loads(stored))
    if (inputs / "module.ll").exists():
        module = (inputs / "module.ll").read_text()
        results["read a C++ module"] = each(
            lambda it: llvm.parse_module(ts.Context(), it), [module] * 3
        )
    if (inputs / "clique.ll").exists():
        clique = (inputs / "clique.ll").read_text()
        results["read a clique's debug types"] = once(lambda: debuginfo.parse_llvm(ctx, clique))
    return results
