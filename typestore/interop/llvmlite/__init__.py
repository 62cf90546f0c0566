"""Types to and from `llvmlite.ir`, a typed `getelementptr`, calls to and from C, and values."""

from typestore.interop.llvmlite.addressing import gep
from typestore.interop.llvmlite.calls import (
    call_c,
    declare_c,
    parameters_c,
    return_c,
)
from typestore.interop.llvmlite.constants import define_global
from typestore.interop.llvmlite.debug_types import debug_type
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.importing import from_llvmlite
from typestore.interop.llvmlite.members import alloca, load_member, member_address, store_member
from typestore.interop.llvmlite.variants import load_variant, store_variant

__all__ = [
    "alloca",
    "call_c",
    "debug_type",
    "declare_c",
    "define_global",
    "from_llvmlite",
    "gep",
    "load_member",
    "load_variant",
    "member_address",
    "parameters_c",
    "return_c",
    "store_member",
    "store_variant",
    "to_llvmlite",
]
