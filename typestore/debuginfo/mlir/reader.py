"""Reads MLIR's debug attributes, and folds the copies of each unfolded type back into one."""

from __future__ import annotations

from collections.abc import Hashable

from typestore.debuginfo.fields import KINDS, TUPLE, Word
from typestore.debuginfo.mlir import schema
from typestore.debuginfo.mlir.attributes import Attribute, AttributeReader, DistinctId
from typestore.debuginfo.mlir.recursion import (
    WRAPPER,
    check_bound,
    find_stubs,
    is_self_reference,
    recursion_id,
)
from typestore.debuginfo.records import Module, Record, realize
from typestore.formats.input_text import decode, locate
from typestore.formats.mlir import lexer
from typestore.formats.scanner import Scanner
from typestore.support.arguments import require
from typestore.support.partition import partition
from typestore.types.context import Context

_NULL_IF_ABSENT = {
    "DINamespace": "scope",
    "DIModule": "scope",
    "DIDerivedType": "baseType",
    "DISubroutineType": "types",
}
_ALWAYS_DISTINCT = ("DICompileUnit", "DILexicalBlock", "DIGlobalVariable")


def parse_mlir(ctx: Context, text: str | bytes) -> Module:
    """Reads the debug types of a `.mlir` text into the context, or on an error none."""
    require(ctx, Context, "the context")
    scanner = lexer.scan(decode(text))
    reader = AttributeReader(scanner)
    check_bound(reader, scanner)
    return realize(ctx, _Folder(scanner, reader.attributes).fold())


class _Folder:
    """A self reference becomes an edge to its type. Records that then unfold alike are one."""

    def __init__(self, scanner: Scanner, attributes: list[Attribute]) -> None:
        self._scanner = scanner
        self._records: dict[Attribute, Record] = {}
        self._identities: dict[Record, object] = {}
        self._with_id: dict[DistinctId, list[Attribute]] = {}
        self._self_references = find_stubs(attributes).union(filter(is_self_reference, attributes))
        for attribute in attributes:
            if attribute not in self._self_references:
                self._enter(attribute)
        for attribute, record in self._records.items():
            if attribute.name != WRAPPER:
                self._translate(attribute, record)

    def _enter(self, attribute: Attribute) -> None:
        if attribute.name in schema.ATTRIBUTES:
            kind = schema.ATTRIBUTES[attribute.name].kind
            self._records[attribute] = Record(kind, attribute.start)
        elif attribute.name == "di_expression":
            self._records[attribute] = Record("DIExpression", attribute.start)
        elif attribute.name == WRAPPER:
            base = attribute.parameters["baseType"]
            if not isinstance(base, Attribute) or base not in self._records:
                raise self._scanner.error_at(attribute.start, "this must wrap a whole type")
            self._records[attribute] = self._records[base]
        if (own := recursion_id(attribute)) is not None:
            if attribute not in self._records:
                raise self._scanner.error_at(attribute.start, f"{attribute} cannot be recursive")
            self._with_id.setdefault(own, []).append(attribute)

    def fold(self) -> list[Record]:
        classes = partition(self._records.values(), self._describe)
        for own, (first, *copies) in self._with_id.items():
            for copy in copies:
                if classes[self._records[copy]] != classes[self._records[first]]:
                    line, _ = locate(self._scanner.text, first.start)
                    raise lexer.conflict(
                        self._scanner,
                        first.start,
                        copy.start,
                        f"distinct[{own}]<> is already the id of a different type, on line {line}",
                    )
        chosen: dict[int, Record] = {}
        for record, found in classes.items():
            chosen.setdefault(found, record)
        for record in chosen.values():
            for name, value in record.fields.items():
                if isinstance(value, Record):
                    record.fields[name] = chosen[classes[value]]
        return list(chosen.values())

    def _describe(self, record: Record) -> tuple[Hashable, list[Record]]:
        items = sorted(record.fields.items())
        label = [(name, Record if isinstance(it, Record) else it) for name, it in items]
        children = [value for _, value in items if isinstance(value, Record)]
        return (record.kind, self._identities.get(record), *label), children

    def _translate(self, attribute: Attribute, record: Record) -> None:
        if record.kind == "DIExpression":
            record.fields = attribute.parameters
            return
        names = schema.ATTRIBUTES[attribute.name].fields
        for parameter, value in attribute.parameters.items():
            if parameter == "id":
                self._identities[record], record.is_distinct = str(value), True
            elif parameter in names:
                if parameter != "retainedNodes":
                    record.fields[names[parameter]] = self._value(record, names[parameter], value)
            elif parameter not in ("recId", "isRecSelf"):
                record.leave_out(f"the parameter {parameter[:60]} is not known, and is left out")
        record.is_distinct |= record.kind in _ALWAYS_DISTINCT
        if record.kind in _NULL_IF_ABSENT:
            record.fields.setdefault(_NULL_IF_ABSENT[record.kind], None)
        if record.fields.get("tag") == "DW_TAG_variable":
            # MLIR drops the flag, and without it LLVM refuses the tag.
            record.fields.setdefault("flags", Word("DIFlagStaticMember"))
        if record.kind == "DISubprogram":
            record.fields.setdefault("spFlags", 0)
        for required in KINDS.get(record.kind, ("",))[0].split():
            if required not in record.fields:
                parameter = next(ours for ours, theirs in names.items() if theirs == required)
                raise self._scanner.error_at(attribute.start, f"{attribute} needs a {parameter}")

    def _value(self, owner: Record, name: str, value: object) -> object:
        if isinstance(value, list):
            listed = Record(TUPLE, owner.start)
            listed.fields = {str(at): self._value(owner, "", it) for at, it in enumerate(value)}
            return listed
        if isinstance(value, Attribute):
            own = recursion_id(value)
            if own is not None and value in self._self_references:
                value = self._with_id[own][0]
            if value not in self._records and value.name != "di_null_type":
                owner.leave_out(f"{value} is not known, and is now null")
            return self._records.get(value)
        if name in schema.FLAG_PREFIXES and isinstance(value, str):
            flags = [schema.FLAG_ALIASES.get(it.strip(), it.strip()) for it in value.split("|")]
            if flags in (["Zero"], [""]):
                return 0
            if not all(flag.isascii() and flag.isalnum() for flag in flags):
                raise self._scanner.error_at(owner.start, f"the {name} here are malformed")
            return Word(" | ".join(schema.FLAG_PREFIXES[name] + flag for flag in flags))
        if name == "emissionKind" and isinstance(value, Word):
            return Word(schema.EMISSION_KINDS.get(value, value))
        return int(value) if isinstance(value, DistinctId) else value
