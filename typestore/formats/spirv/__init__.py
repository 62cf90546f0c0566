"""SPIR-V assembly that declares types, for OpenCL or for Vulkan."""

from __future__ import annotations

from collections.abc import Iterable

from typestore.formats.spirv.kernel import KernelWriter
from typestore.formats.spirv.vulkan import VulkanWriter
from typestore.layout.base import Layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import as_integer, require
from typestore.support.ropes import MAX_TEXT_LENGTH, check_length
from typestore.types.checks import as_roots
from typestore.types.types import Type

__all__ = ["format_module"]


def format_module(
    roots: Iterable[Type],
    *,
    max_length: int = MAX_TEXT_LENGTH,
    buffer_layout: BufferLayout | None = None,
    layout: Layout | None = None,
) -> str:
    """A whole module that declares these types and all that they reach.

    By default it is for OpenCL, and a pointer with no pointee points to an 8-bit integer. With
    `buffer_layout` it is for Vulkan 1.1, and root N is the content of the buffer at binding N.
    `layout` is OpenCL's target, which only a kind with a `lower_for` needs.

    >>> import typestore as ts
    >>> ctx = ts.Context()
    >>> pair = ctx.literal([ctx.f32, ctx.vector(ctx.f32, 4)])
    >>> "1 Offset 16" in format_module([pair], buffer_layout=ts.BufferLayout("std430"))
    True
    """
    max_length = as_integer(max_length, "max_length")
    if buffer_layout is not None:
        require(buffer_layout, BufferLayout, "buffer_layout")
    starts = list(as_roots(roots, Type))
    if buffer_layout is None:
        text = KernelWriter(starts, LlvmForms(layout), max_length).write()
    else:
        text = VulkanWriter(starts, buffer_layout, max_length).write()
    check_length(len(text), max_length)
    return text
