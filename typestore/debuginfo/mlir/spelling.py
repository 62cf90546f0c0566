"""One debug node as an MLIR attribute, less whatever MLIR 22 has no place for."""

from __future__ import annotations

from typestore.debuginfo.fields import COMPOSITE, TUPLE, Word
from typestore.debuginfo.keywords import KEYWORDS, keywords_in
from typestore.debuginfo.mlir import schema
from typestore.debuginfo.nodes import DebugNode, fields_of, is_complete
from typestore.debuginfo.rules import check_ranges
from typestore.errors import UnsupportedTypeError
from typestore.types.spelling import quote, separated

# MLIR needs a variable's file and line, which LLVM may lack. A bound that is one is left out.
_UNWRITTEN = ("di_local_variable", "di_global_variable", "di_generic_subrange")
NAMES = {it.kind: name for name, it in schema.ATTRIBUTES.items() if name not in _UNWRITTEN}

_TYPES = {"DIBasicType", "DIDerivedType", COMPOSITE, "DISubroutineType", "DIStringType"}
_LOCAL_SCOPES = {"DISubprogram", "DILexicalBlock", "DILexicalBlockFile"}
_MAY_REFER_TO: dict[str, set[str]] = {
    "file": {"DIFile"},
    "unit": {"DICompileUnit"},
    "type": {"DISubroutineType"},
    "scope": {"DIFile", "DICompileUnit", "DINamespace", "DIModule", COMPOSITE, *_LOCAL_SCOPES},
    "baseType": _TYPES,
    "types": _TYPES,
    "extraData": set(NAMES),
    "elements": set(NAMES),
    # MLIR takes only an expression for these, and expressions are left out.
    **{name: set() for name in ("dataLocation", "rank", "allocated", "associated", "stringLength")},
}
_DEFAULTS: dict[str, dict[str, object]] = {
    "DIBasicType": {"tag": Word("DW_TAG_base_type"), "name": ""},
    "DIStringType": {"tag": Word("DW_TAG_string_type"), "name": ""},
    "DINamespace": {"exportSymbols": False},
    "DIFile": {"filename": "", "directory": ""},
    "DICompileUnit": {"isOptimized": False, "emissionKind": Word("NoDebug")},
}
_EMISSION_KINDS = {theirs: ours for ours, theirs in schema.EMISSION_KINDS.items()}
_KNOWN_FLAGS = {
    name: {flag.removeprefix(prefix) for flag in KEYWORDS[name]} - schema.MISSING_FLAGS
    for name, prefix in schema.FLAG_PREFIXES.items()
}


def pieces(node: DebugNode) -> list[str | DebugNode]:
    """What stands between the angle brackets, but for any id: text, and the nodes in it."""
    fields = {**_DEFAULTS.get(node.kind, {}), **fields_of(node)}
    check_ranges(node, fields)
    if node.kind == "DIFile":
        return [f"{quote(str(fields['filename']))} in {quote(str(fields['directory']))}"]
    if node.kind == "DICompileUnit" and not _value(node, "language", fields.get("language")):
        raise UnsupportedTypeError(f"{node!r} has no language that MLIR 22 knows, and needs one")
    if not is_complete(node):
        fields["flags"] = f"{fields.get('flags', '')} | DIFlagFwdDecl"
    written: list[str | DebugNode] = []
    for parameter, name in schema.ATTRIBUTES[NAMES[node.kind]].fields.items():
        if value := _value(node, name, fields.get(name)):
            written += (", " if written else "", f"{parameter} = ", *value)
    return written


def _value(owner: DebugNode, name: str, value: object) -> list[str | DebugNode]:
    allowed = _MAY_REFER_TO.get(name, ())
    if isinstance(value, DebugNode):
        if name not in schema.LISTS or value.kind != TUPLE:
            return [value] if value.kind in allowed else []
        items: list[str | DebugNode] = []
        for item in fields_of(value).values():
            if isinstance(item, DebugNode) and item.kind in allowed:
                items.append(item)
            elif name == "types":
                items.append("#llvm.di_null_type")
        return separated(items)
    if value is None or name in _MAY_REFER_TO:
        return []
    if name in schema.FLAG_PREFIXES:
        words = [it.removeprefix(schema.FLAG_PREFIXES[name]) for it in keywords_in(name, value)]
        flags = [word for word in dict.fromkeys(words) if word in _KNOWN_FLAGS[name]]
        return ['"' + "|".join(flags) + '"'] if len(flags) > 1 else [*flags]
    if name in KEYWORDS:
        # MLIR takes no numbers here, and has no word for the tag 0.
        known = [it for it in keywords_in(name, value)[:1] if it in KEYWORDS[name]]
        return [_EMISSION_KINDS.get(it, it) for it in known if it != "DW_TAG_null"]
    if isinstance(value, str):
        return [] if isinstance(value, Word) else [quote(value)]
    return [f"{value} : i64" if owner.kind == "DISubrange" else str(value).lower()]
