"""Stored values name some classes by modules that have moved. This lets them still be found."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_NEW_NAMES = {
    "typestore.builder": "types.builder",  # StructBuilder
    "typestore.core": "types",  # only as the parent of the next two
    "typestore.core.debug_fields": "debuginfo.fields",  # Word
    "typestore.core.states": "engine.states",  # StructState
    "typestore.formats.picture": "reports.picture",  # LayoutPicture
    "typestore.layout.type_layout": "description.type_layout",  # TypeLayout and its parts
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
