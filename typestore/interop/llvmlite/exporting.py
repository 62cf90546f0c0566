"""Makes the llvmlite type for a type."""

from __future__ import annotations

from typing import Any

from typestore.interop.llvmlite.exported import export
from typestore.layout.base import Layout
from typestore.types.types import Type


def to_llvmlite(t: Type, llvmlite_context: Any, *, layout: Layout | None = None) -> Any:
    """The `llvmlite.ir.Type` for a type. Each named struct that it reaches is registered.

    A struct that has got its body since an earlier call is completed. If the llvmlite context has
    another body under some name, RedefinitionError is raised and nothing is registered.
    `layout` is the target, which only a kind with a `lower_for` needs.
    """
    return export(t, llvmlite_context, layout)
