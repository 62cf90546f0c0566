"""What the attributes of an MLIR text's outermost module say about its target."""

from __future__ import annotations

import re
from contextlib import suppress

from typestore.errors import ParseError, UnsupportedTypeError
from typestore.formats.mlir import lexer
from typestore.formats.mlir.attributes import module_attributes
from typestore.layout.targets import layout_of

DATA_LAYOUT, TRIPLE, _SPECIFICATION = _NAMES = (
    "llvm.data_layout",
    "llvm.target_triple",
    "dlti.dl_spec",
)
_ENTRY = re.compile(r"(?:!llvm\.ptr(?:<(\d++)>)?|\b([if]\d++))[=,]dense<\[?([\d,]++)\]?>", re.ASCII)
_BIG_ENDIAN = re.compile(r'"dlti\.endianness"[=,]"big"')


def find_target(text: str) -> tuple[str | None, str | None]:
    """The data layout string and the triple, where the module has them."""
    attributes = module_attributes(text, _NAMES) if any(it in text for it in _NAMES) else {}
    data_layout, triple = (_string(attributes.get(it, "")) for it in (DATA_LAYOUT, TRIPLE))
    if data_layout is None and _SPECIFICATION in attributes:
        data_layout = _layout_string(attributes[_SPECIFICATION], triple or "")
    # mlir-translate writes an empty triple for a module that has none.
    return data_layout, triple or None


def _string(value: str) -> str | None:
    with suppress(ParseError):
        return lexer.take_string(lexer.scan(value), "a string")
    return None


def _layout_string(specification: str, triple: str) -> str:
    parts = ["E" if _BIG_ENDIAN.search(specification) else "e"]
    for space, scalar, listed in _ENTRY.findall(specification):
        numbers = listed.split(",")
        if len(numbers) == 1:
            numbers *= 2 if scalar else 4
        parts.append(":".join([scalar or f"p{space}", *numbers]))
    # MLIR's own form has no entries for vectors and aggregates, so those come from the triple.
    with suppress(UnsupportedTypeError):
        parts += [it for it in layout_of(triple).split("-") if it[0] in "va"]
    return "-".join(parts)
