"""llvmlite does not unique literals, so its two literal rows only construct an object."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from llvmlite import binding, ir

from benchmarks import trace, workload
from benchmarks.workload import Results, each, each_pair


def structs(count: int) -> Results:
    names = workload.names(count)
    context = ir.Context()
    bodies = workload.bodies(count, ir.IntType)
    kept: list[Any] = []

    def define(name: str, body: list[Any]) -> None:
        context.get_identified_type(name).set_body(*body)

    return {
        # A new type has to be kept by someone, as a context keeps it.
        "new literal": workload.once(lambda: kept.extend(map(ir.LiteralStructType, bodies)))
        / count,
        "repeated literal": each(ir.LiteralStructType, bodies),
        "define a named struct": each_pair(define, names, bodies),
        "find by name": each(context.get_identified_type, names),
        "find by an equal, new string": each(context.get_identified_type, workload.names(count)),
        # Its types hash by class, so this row grows with the dict. It is given a small one.
        "type as a dict key": workload.as_dict_keys(kept[:200]),
    }


def replay(steps: list[trace.Step]) -> float:
    context = ir.Context()
    return trace.replay(
        steps,
        {
            "integer": ir.IntType,
            "pointer": ir.PointerType,
            "named": context.get_identified_type,
            "array": ir.ArrayType,
            "vector": ir.VectorType,
            "literal": ir.LiteralStructType,
            "function": ir.FunctionType,
            "define": lambda name, body: context.get_identified_type(name).set_body(*body),
        },
        [ir.VoidType(), ir.FloatType(), ir.DoubleType()],
    )


def others(inputs: Path) -> Results:
    bodies = workload.bodies(20_000, ir.IntType)
    literals = [ir.LiteralStructType(body) for body in bodies[:500]]
    binding.initialize_native_target()
    target = binding.Target.from_default_triple().create_target_machine().target_data
    results = {
        "bytes per literal": workload.bytes_each(ir.LiteralStructType, bodies),
        "first size query": each(lambda it: it.get_abi_size(target), literals),
        "repeated size query": each(lambda it: it.get_abi_size(target), literals),
    }
    if (inputs / "module.ll").exists():
        module, kept = (inputs / "module.ll").read_text(), []
        # The modules are kept, so that the time to free them does not count.
        results["read a C++ module"] = each(
            lambda it: kept.append(binding.parse_assembly(it, binding.create_context())),
            [module] * 3,
        )
    return results
