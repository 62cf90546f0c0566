"""Every output, as a function of a type and a layout."""

from llvmlite import ir

import typestore as ts
from typestore import c, debuginfo
from typestore.formats import llvm, mlir, spirv
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype

HOST = ts.DataLayout.host()
OUTPUTS = {
    "size": lambda t, layout: layout.alloc_size(t),
    "type_layout": lambda t, layout: layout.type_layout(t),
    "LLVM": lambda t, layout: llvm.format_definitions([t], layout=layout),
    "MLIR": lambda t, layout: mlir.format_type(t, layout=layout),
    "SPIR-V": lambda t, layout: spirv.format_module([t], layout=layout),
    "llvmlite": lambda t, layout: to_llvmlite(t, ir.Context(), layout=layout),
    "numpy": to_dtype,
    "ctypes": lambda t, _: to_ctypes(t),
    "debug types": debuginfo.describe,
    "header": lambda t, layout: c.format_header({"t": t}, c.Abi.for_target(layout.triple, "clang")),
    "picture": ts.draw_layout,
}
