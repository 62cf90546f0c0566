"""How MLIR 22's debug attributes and their parameters correspond to LLVM's nodes and fields."""

from __future__ import annotations

from typing import NamedTuple


class Attribute(NamedTuple):
    kind: str
    # MLIR's name for each parameter, in the order that it prints them, and LLVM's.
    fields: dict[str, str]


def _attribute(kind: str, parameters: str) -> Attribute:
    pairs = [parameter.partition("=") for parameter in parameters.split()]
    return Attribute(kind, {ours: theirs or ours for ours, _, theirs in pairs})


_BOUNDS = "count lowerBound upperBound stride"
_SIZES = "sizeInBits=size alignInBits=align"

ATTRIBUTES = {
    "di_file": _attribute("DIFile", "filename directory"),
    "di_compile_unit": _attribute(
        "DICompileUnit",
        "sourceLanguage=language file producer isOptimized emissionKind nameTableKind "
        "splitDebugFilename",
    ),
    "di_namespace": _attribute("DINamespace", "name scope exportSymbols"),
    "di_basic_type": _attribute("DIBasicType", "tag name sizeInBits=size encoding"),
    "di_derived_type": _attribute(
        "DIDerivedType",
        f"tag name baseType {_SIZES} offsetInBits=offset dwarfAddressSpace extraData",
    ),
    "di_composite_type": _attribute(
        "DICompositeType",
        f"tag name file line scope baseType flags {_SIZES} dataLocation rank allocated associated "
        "elements",
    ),
    "di_subroutine_type": _attribute("DISubroutineType", "callingConvention=cc types"),
    "di_subprogram": _attribute(
        "DISubprogram",
        "compileUnit=unit scope name linkageName file line scopeLine subprogramFlags=spFlags type "
        "retainedNodes",
    ),
    "di_subrange": _attribute("DISubrange", _BOUNDS),
    "di_generic_subrange": _attribute("DIGenericSubrange", _BOUNDS),
    "di_string_type": _attribute("DIStringType", f"tag name {_SIZES} stringLength encoding"),
    "di_lexical_block": _attribute("DILexicalBlock", "scope file line column"),
    "di_lexical_block_file": _attribute("DILexicalBlockFile", "scope file discriminator"),
    "di_module": _attribute(
        "DIModule", "file scope name configMacros includePath apinotes line isDecl"
    ),
    "di_local_variable": _attribute(
        "DILocalVariable", "scope name file line arg alignInBits=align type flags"
    ),
    "di_global_variable": _attribute(
        "DIGlobalVariable",
        "scope name linkageName file line type isLocalToUnit=isLocal isDefined=isDefinition "
        "alignInBits=align",
    ),
}

LISTS = ("elements", "types", "retainedNodes", "annotations")
FLAG_PREFIXES = {"flags": "DIFlag", "spFlags": "DISPFlag"}
# MLIR has each of LLVM's flags but these.
MISSING_FLAGS = {"IndirectVirtualBase", "NameIsSimplified"}
# MLIR's word for each, and LLVM's.
FLAG_ALIASES = {"Bit0": "Private", "Bit1": "Protected"}
EMISSION_KINDS = {"None": "NoDebug", "Full": "FullDebug"}
