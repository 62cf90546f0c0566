"""xDSL neither uniques types nor has a table of names, so it has no row for finding one."""

from __future__ import annotations

from operator import attrgetter
from pathlib import Path
from typing import Any

from xdsl.context import Context
from xdsl.dialects import builtin, llvm
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import Parser

from benchmarks import workload
from benchmarks.workload import Results, each, each_pair


def _kind(name: str, **fields: type) -> Any:
    """A kind that is given its integers and strings bare, as `generics.by_hand` gives them."""
    annotations = {f"{field}_attribute": it for field, it in fields.items()}
    namespace: dict[str, Any] = {"name": f"benchmark.{name}", "__annotations__": annotations}
    for field, it in fields.items():
        namespace[field] = property(attrgetter(f"{field}_attribute" + ".data" * (it in _WRAPPED)))

    def init(self: Any, *values: object) -> None:
        pairs = zip(fields.values(), values, strict=True)
        ParametrizedAttribute.__init__(self, *[it(v) if it in _WRAPPED else v for it, v in pairs])

    namespace |= {"__init__": init, "__module__": __name__}
    return irdl_attr_definition(type(name, (ParametrizedAttribute,), namespace))


_WRAPPED = (builtin.IntAttr, builtin.StringAttr)
GENERIC_CLASSES = (
    _kind("int", width=builtin.IntAttr),
    _kind("parameter", title=builtin.StringAttr),
    _kind("reference", target=Attribute),
    _kind("use", definition=builtin.StringAttr, argument=Attribute),
)


def structs(count: int) -> Results:
    bodies = workload.bodies(count, builtin.IntegerType)
    literal = llvm.LLVMStructType.from_type_list
    kept: list[Any] = []

    def define(name: str, body: list[Any]) -> None:
        kept.append(llvm.LLVMStructType(builtin.StringAttr(name), builtin.ArrayAttr(body)))

    return {
        "new literal": workload.once(lambda: kept.extend(map(literal, bodies))) / count,
        "repeated literal": each(literal, bodies),
        "define a named struct": each_pair(define, workload.names(count), bodies),
        "type as a dict key": workload.as_dict_keys(kept[:count]),
    }


def others(inputs: Path) -> Results:
    context = Context()
    context.load_dialect(builtin.Builtin)
    context.load_dialect(llvm.LLVM)
    bodies = workload.bodies(20_000, builtin.IntegerType)
    return {
        "bytes per literal": workload.bytes_each(llvm.LLVMStructType.from_type_list, bodies),
        "read an MLIR type": each(
            lambda it: Parser(context, it).parse_type(), [workload.MLIR_TEXT] * 500
        ),
    }
