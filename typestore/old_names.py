"""Stored pickles name some classes by modules that have moved. This lets them still be found."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_NEW_NAMES = {
    "typestore.builder": "types.builder",
    "typestore.core": "types",
    "typestore.core.context": "types.context",
    "typestore.core.debug_fields": "debuginfo.fields",
    "typestore.core.debug_nodes": "debuginfo.nodes",
    "typestore.core.fields": "types.fields",
    "typestore.core.keys": "types.keys",
    "typestore.core.names": "types.names",
    "typestore.core.nodes": "types.node",
    "typestore.core.primitives": "types.primitives",
    "typestore.core.states": "engine.states",
    "typestore.core.structs": "types.structs",
    "typestore.core.types": "types.types",
    "typestore.core.uniquer": "engine.uniquer",
    "typestore.debuginfo.llvm_reader": "debuginfo.llvm.reader",
    "typestore.debuginfo.llvm_writer": "debuginfo.llvm.writer",
    "typestore.debuginfo.mlir_reader": "debuginfo.mlir.reader",
    "typestore.debuginfo.mlir_writer": "debuginfo.mlir.writer",
    "typestore.formats.picture": "reports.picture",
    "typestore.layout.type_layout": "description.type_layout",
    "typestore.types.kind_class": "kinds.kind_class",
    "typestore.types.lookup": "kinds.lookup",
    "typestore.types.values": "kinds.values",
}


class _Importer:
    """Imports an old name as a module that has the new module's attributes."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in _NEW_NAMES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = vars(import_module("typestore." + _NEW_NAMES[module.__name__]))
        vars(module).update({name: it for name, it in new.items() if not name.startswith("__")})


def install() -> None:
    # First, since a checkout that was updated keeps an empty folder, or stale compiled modules,
    # under the old names.
    sys.meta_path.insert(0, _Importer())
