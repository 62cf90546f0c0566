"""MLIR's own Python bindings, as the jaxlib wheel ships them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _jax_mlir_ext
from jaxlib.mlir.dialects.llvm import StructType

from benchmarks import workload
from benchmarks.workload import Results, each, each_pair


def _context() -> Any:
    registry = ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(registry)
    context = ir.Context()
    context.append_dialect_registry(registry)
    context.load_all_available_dialects()
    return context


def structs(count: int) -> Results:
    names = workload.names(count)

    def define(name: str, body: list[Any]) -> None:
        StructType.get_identified(name).set_body(body)

    with _context(), ir.Location.unknown():
        bodies = workload.bodies(count, ir.IntegerType.get_signless)
        literal = StructType.get_literal
        return {
            "new literal": each(literal, bodies),
            "repeated literal": each(literal, bodies),
            "define a named struct": each_pair(define, names, bodies),
            "find by name": each(StructType.get_identified, names),
            "find by an equal, new string": each(StructType.get_identified, workload.names(count)),
            "type as a dict key": workload.as_dict_keys([literal(body) for body in bodies]),
        }


def others(inputs: Path) -> Results:
    with _context():
        return {"read an MLIR type": each(ir.Type.parse, [workload.MLIR_TEXT] * 2000)}
