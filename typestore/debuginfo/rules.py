"""What LLVM 22 requires of the values in a debug node.

Its parser refuses a module that breaks one of these rules, or its verifier drops all of the
module's debug information. So the constructors refuse such a node. The kinds of node that a field
may refer to are checked by the writers, since LLVM and MLIR differ there.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from typestore.debuginfo.keywords import FLAG_FIELDS, KEYWORDS, has_flag, keywords_in
from typestore.errors import InvalidTypeError, UnsupportedTypeError
from typestore.support.arguments import check_range, show_int

_U32, _U64, _I64 = (0, 2**32 - 1), (0, 2**64 - 1), (-(2**63), 2**63 - 1)
RANGES = {
    **dict.fromkeys(("size", "offset"), _U64),
    **dict.fromkeys(("align", "dataSize", "line", "scopeLine", "virtualIndex"), _U32),
    **dict.fromkeys(("runtimeVersion", "dwarfAddressSpace"), _U32),
    **dict.fromkeys(("lowerBound", "upperBound", "stride"), _I64),
    "count": (-1, _I64[1]),
}
# A number up to this may stand in the place of a keyword.
_HIGHEST_KEYWORD = {
    **dict.fromkeys(("tag", "language", "runtimeLang"), 0xFFFF),
    **dict.fromkeys(("encoding", "cc"), 0xFF),
    **dict.fromkeys(FLAG_FIELDS, _U32[1]),
    **dict.fromkeys(("emissionKind", "nameTableKind"), 3),
}
_PREFIXES = {"tag": "DW_TAG_", "encoding": "DW_ATE_", "flags": "DIFlag"}

_TAGS_OF = {
    "DIBasicType": "base_type unspecified_type string_type",
    "DIDerivedType": "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type "
    "const_type immutable_type volatile_type restrict_type atomic_type LLVM_ptrauth_type member "
    "variable inheritance friend set_type template_alias",
    "DICompositeType": "array_type structure_type union_type enumeration_type class_type "
    "variant_part variant namelist",
    "DITemplateValueParameter": "template_value_parameter GNU_template_template_param "
    "GNU_template_parameter_pack",
}
_CHECKSUM_DIGITS = {"CSK_MD5": 32, "CSK_SHA1": 40, "CSK_SHA256": 64}


def must_be_distinct(kind: str, fields: Mapping[str, object]) -> bool:
    """LLVM requires `distinct` of a compile unit, and of the definition of a subprogram."""
    if kind == "DISubprogram":
        return has_flag(fields.get("spFlags"), "DISPFlagDefinition")
    return kind == "DICompileUnit"


def check_keywords(field: str, value: str, what: str) -> None:
    for word in value.split("|") if field in FLAG_FIELDS else [value]:
        word = word.strip(" ")
        if field in _HIGHEST_KEYWORD and word.isascii() and word.isdigit() and len(word) < 99:
            check_range(int(word), what, 0, _HIGHEST_KEYWORD[field])
        elif word not in KEYWORDS[field]:
            raise InvalidTypeError(f"{what} takes a keyword {_keyword_advice(field, word[:80])}")


def _keyword_advice(field: str, word: str) -> str:
    from difflib import get_close_matches

    prefix = _PREFIXES.get(field, "")
    if not word.startswith(prefix):
        return f"that starts with {prefix}, not {word!a}"
    (nearest,) = get_close_matches(word, KEYWORDS[field], 1, 0)
    return f"that LLVM 22 knows, such as {nearest!r}, not {word!a}"


def check_ranges(node: object, fields: Mapping[str, object]) -> None:
    """A node that was read, and not made by a constructor, may hold a number out of range."""
    for name, value in fields.items():
        if type(value) is int and name in RANGES:
            lowest, highest = RANGES[name]
            if not lowest <= value <= highest:
                raise UnsupportedTypeError(
                    f"cannot write {node!r}: its {name} is {show_int(value)}, "
                    f"and must be from {lowest} to {highest}"
                )


def check_omissions(node: object, kind: str, fields: Mapping[str, object]) -> None:
    """A composite may get these fields with its body, so they are checked when it is written."""
    needed = []
    if kind == "DISubprogram" and must_be_distinct(kind, fields):
        needed.append(("the definition of a subprogram", "unit"))
    if kind == "DICompositeType":
        if "DW_TAG_array_type" in keywords_in("tag", fields.get("tag")):
            needed.append(("an array", "baseType"))
        if has_flag(fields.get("flags"), "DIFlagVector"):
            needed.append(("a vector", "elements"))
    for what, name in needed:
        if fields.get(name) is None:
            raise UnsupportedTypeError(
                f"cannot write {node!r}: {what} needs the field {name!r}, "
                "or LLVM drops all of the module's debug information"
            )


def check_node(kind: str, fields: Mapping[str, Any]) -> None:
    """Checks the rules that concern several fields."""
    tag = "".join(keywords_in("tag", fields.get("tag"))).removeprefix("DW_TAG_")
    if "tag" in fields and tag not in _TAGS_OF[kind].split():
        tags = ", ".join(f"DW_TAG_{it}" for it in _TAGS_OF[kind].split())
        raise InvalidTypeError(f"a {kind} cannot have the tag {fields['tag']}; use one of {tags}")
    for broken in _broken_rules(kind, tag, fields):
        raise InvalidTypeError(f"in a {kind}, {broken}")


def _broken_rules(kind: str, tag: str, fields: Mapping[str, Any]) -> Iterator[str]:
    flags = keywords_in("flags", fields.get("flags"))
    for name in ("elements", "enums", "retainedTypes", "templateParams", "thrownTypes"):
        if name in fields and len(fields[name].fields) != len(fields[name].children):
            yield f"{name} cannot hold None"
    if "enums" in fields and any("enumeration" not in it.tag for it in fields["enums"].children):
        yield "enums can hold only composites with the tag DW_TAG_enumeration_type"
    if "count" in fields and "upperBound" in fields:
        yield "give a count or an upperBound, but not both"
    if fields.get("isUnsigned") and fields["value"] < 0:
        yield "an unsigned value cannot be negative"
    if "dwarfAddressSpace" in fields and not tag.endswith(("pointer_type", "reference_type")):
        yield "only a pointer or a reference has a dwarfAddressSpace"
    if "discriminator" in fields and tag != "variant_part":
        yield "only a DW_TAG_variant_part has a discriminator"
    has_two_references = "DIFlagLValueReference" in flags and "DIFlagRValueReference" in flags
    if has_two_references and kind not in ("DIBasicType", "DIDerivedType"):
        yield "the flags cannot have both DIFlagLValueReference and DIFlagRValueReference"
    if "DIFlagReservedBit4" in flags and kind == "DICompositeType":
        yield "the flags cannot have DIFlagReservedBit4"
    if "DIFlagVector" in flags and "elements" in fields:
        kinds = [it.kind for it in fields["elements"].children]
        if kinds != ["DISubrange"]:
            yield "the elements of a vector must be one DISubrange"
    if tag == "variable" and "DIFlagStaticMember" not in flags:
        yield "the tag DW_TAG_variable needs the flag DIFlagStaticMember"
    if "checksum" in fields or "checksumkind" in fields:
        digits = fields.get("checksum", "")
        if len(digits) != _CHECKSUM_DIGITS.get(fields.get("checksumkind", "").strip()) or (
            digits.strip("0123456789abcdefABCDEF")
        ):
            yield "a checksum has 32, 40 or 64 hex digits, for CSK_MD5, CSK_SHA1 or CSK_SHA256"
    if kind == "DISubprogram":
        if fields.get("line") and "file" not in fields:
            yield "a line needs a file"
        for name in ("unit", "declaration", "DIFlagAllCallsDescribed"):
            if (name in fields or name in flags) and not must_be_distinct(kind, fields):
                yield f"{name} needs spFlags='DISPFlagDefinition'"
    if kind == "DICompileUnit" and not fields["file"].fields.get("filename"):
        yield "the file needs a filename"
