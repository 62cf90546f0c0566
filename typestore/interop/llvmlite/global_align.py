"""The alignment that clang gives a global variable. Code that it compiles counts on that."""

from __future__ import annotations

from typestore.layout.base import Layout
from typestore.layout.targets import Triple
from typestore.types.types import Type

# By architecture: from which size on a global has which alignment, both in bytes.
_OF_ARRAYS = {"x86_64": {16: 16}, "wasm32": {16: 16}, "wasm64": {16: 16}, "hexagon": {8: 8}}
_OF_ALL = {"systemz": {0: 2}, "lanai": {0: 4}, "csky": {4: 4}}
_OF_ALL_ON_MSVC = {"aarch64": {2: 4, 8: 8, 64: 16}}
# Elsewhere, a number of 8 bytes is aligned to 8, even if it has less in a record.
_KEEP_LOW_ALIGNMENT = ("avr", "msp430", "xcore", "tce", "tcele", "csky")


def global_align(t: Type, layout: Layout, size: int) -> int:
    """`size` counts the elements of an open array too."""
    found, target = layout.type_layout(t), getattr(layout, "_target", None)
    if target is None:
        return found.align
    parts: Triple = target.parts
    tables = [_OF_ALL_ON_MSVC if parts.environment == "msvc" else _OF_ALL]
    tables += [_OF_ARRAYS] * (found.category == "array")
    rows = [row for it in tables for row in it.get(parts.architecture, {}).items()]
    aligns = [found.align, *[align for least, align in rows if size >= least]]
    if parts.architecture not in _KEEP_LOW_ALIGNMENT and parts.system != "elfiamcu":
        while found.category == "array" and found.element is not None:
            found = layout.type_layout(found.element)
        if found.category == "complex" and found.members:
            found = layout.type_layout(found.members[0].type)
        aligns += [8] * (found.category in ("integer", "float") and found.size == 8)
    return max(aligns)
