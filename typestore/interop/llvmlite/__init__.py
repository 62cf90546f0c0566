"""Types to and from `llvmlite.ir`, a typed `getelementptr`, and calls to and from C."""

from typestore.interop.llvmlite.addressing import gep
from typestore.interop.llvmlite.c_calls import (
    GccMismatchWarning,
    call_c,
    declare_c,
    parameters_c,
    return_c,
)
from typestore.interop.llvmlite.c_members import load_member, member_address, store_member
from typestore.interop.llvmlite.c_memory import alloca, alloca_c
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.importing import from_llvmlite

__all__ = [
    "GccMismatchWarning",
    "alloca",
    "alloca_c",
    "call_c",
    "declare_c",
    "from_llvmlite",
    "gep",
    "load_member",
    "member_address",
    "parameters_c",
    "return_c",
    "store_member",
    "to_llvmlite",
]
