"""Writes debug nodes as LLVM metadata."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from typestore.debuginfo.fields import KINDS, TUPLE, Word
from typestore.debuginfo.keywords import has_flag
from typestore.debuginfo.nodes import DebugNode, fields_of, is_complete
from typestore.debuginfo.rules import check_omissions, check_ranges, must_be_distinct
from typestore.engine.uniquer import lock_of
from typestore.errors import UnsupportedTypeError
from typestore.support.arguments import as_integer
from typestore.support.ropes import MAX_TEXT_LENGTH, check_length
from typestore.support.traversal import children_of, postorder
from typestore.types.checks import as_roots
from typestore.types.spelling import quote

_LEADING_FIELDS = {"tag": 0, "name": 1, "filename": 1, "language": 1}
_TYPES = (
    *("DIBasicType", "DIDerivedType", "DICompositeType", "DISubroutineType", "DIStringType"),
    *("DIFixedPointType", "DISubrangeType"),
)
_SCOPES = (
    *("DIFile", "DICompileUnit", "DINamespace", "DIModule", "DISubprogram", "DICommonBlock"),
    *("DILexicalBlock", "DILexicalBlockFile", *_TYPES),
)
# The kinds of node that a field, or each item of a list, may refer to.
_TARGETS = {
    "file": ("DIFile",),
    "unit": ("DICompileUnit",),
    "scope": _SCOPES,
    "declaration": ("DISubprogram",),
    "discriminator": ("DIDerivedType",),
    "enums": ("DICompositeType",),
    "retainedTypes": (*_TYPES, "DISubprogram"),
    "templateParams": ("DITemplateTypeParameter", "DITemplateValueParameter"),
    **dict.fromkeys(("baseType", "type", "types", "thrownTypes"), _TYPES),
    **dict.fromkeys(("vtableHolder", "containingType"), _TYPES),
}


def format_llvm(roots: Iterable[DebugNode], *, max_length: int = MAX_TEXT_LENGTH) -> str:
    """The metadata for all that the roots reach, numbered from `!0`.

    It is a module by itself, and can be added to one that has no metadata. A debugger sees a type
    only if a compile unit among the roots lists it, in `retainedTypes`.
    """
    max_length = as_integer(max_length, "max_length")
    starts = as_roots(roots, DebugNode)
    if not starts:
        return ""
    with lock_of(starts[0].context):
        nodes = list(postorder(starts, children_of))
        numbers = {node: f"!{number}" for number, node in enumerate(nodes)}
        units = [numbers[node] for node in nodes if node.kind == "DICompileUnit"]
        lines = [
            f"!typestore.types = !{{{', '.join(numbers[root] for root in starts)}}}\n",
            f"!llvm.dbg.cu = !{{{', '.join(units)}}}\n" if units else "",
            # Without this flag, LLVM drops all debug information.
            f"!llvm.module.flags = !{{!{len(nodes)}}}\n",
            *(f"{numbers[node]} = {format_node(node, numbers)}\n" for node in nodes),
            f'!{len(nodes)} = !{{i32 2, !"Debug Info Version", i32 3}}\n',
        ]
    check_length(sum(map(len, lines)), max_length)
    return "".join(lines)


def format_node(node: DebugNode, numbers: Mapping[DebugNode, str]) -> str:
    fields = fields_of(node)
    _check_fields(node, fields)
    prefix = "distinct !" if node.is_distinct or must_be_distinct(node.kind, fields) else "!"
    if node.kind in (TUPLE, "DIExpression"):
        items = ", ".join(_value(value, numbers, "!") for value in fields.values())
        return f"{prefix}{{{items}}}" if node.kind == TUPLE else f"!DIExpression({items})"
    if not is_complete(node) and not has_flag(fields.get("flags"), "DIFlagFwdDecl"):
        fields["flags"] = Word(" | ".join(filter(None, (fields.get("flags"), "DIFlagFwdDecl"))))
    if node.kind == "GenericDINode" and "operands" in fields:
        # This one list is written in place, and with no `!`.
        listed = fields["operands"]
        operands = fields_of(listed).values() if isinstance(listed, DebugNode) else ()
        fields["operands"] = Word(f"{{{', '.join(_value(it, numbers, '!') for it in operands)}}}")
    names = sorted(fields, key=lambda name: _LEADING_FIELDS.get(name, 2))
    # In these two fields a string is a metadata operand, which takes a `!`.
    marks = {"value": "!", "extraData": "!"}
    items = ", ".join(f"{it}: {_value(fields[it], numbers, marks.get(it, ''))}" for it in names)
    return f"{prefix}{node.kind}({items})"


def check_writable(node: DebugNode) -> None:
    """Raises as `format_node` would."""
    _check_fields(node, fields_of(node))


def _check_fields(node: DebugNode, fields: Mapping[str, object]) -> None:
    check_ranges(node, fields)
    if node.kind in KINDS:
        _check_references(node, fields)
        check_omissions(node, node.kind, fields)


def _check_references(node: DebugNode, fields: Mapping[str, object]) -> None:
    """For one wrong reference, LLVM would discard all of the module's debug information."""
    for name, value in fields.items():
        if name in _TARGETS and isinstance(value, DebugNode):
            is_signature = name == "type" and node.kind == "DISubprogram"
            kinds = ("DISubroutineType",) if is_signature else _TARGETS[name]
            for target in value.children if value.kind == TUPLE else [value]:
                if isinstance(target, DebugNode) and target.kind not in kinds:
                    raise UnsupportedTypeError(
                        f"cannot write {node!r}: its {name} refers to {target!r}, "
                        f"where LLVM takes only {', '.join(kinds)}"
                    )


def _value(value: object, numbers: Mapping[DebugNode, str], string_mark: str) -> str:
    if isinstance(value, DebugNode):
        return numbers[value]
    if isinstance(value, str):
        return value if isinstance(value, Word) else string_mark + quote(value)
    return "null" if value is None else str(value).lower()
