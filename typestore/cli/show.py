"""`typestore show`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from typestore.cli import inputs, output, progress
from typestore.formats import llvm
from typestore.formats.llvm.writer import needs_opaque_pointers
from typestore.formats.printable import report_name
from typestore.layout.llvm_form import LlvmForms
from typestore.types.structs import StructType

_STYLES = (
    (r"\b(?:i\d+|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128|ptr|void)\b", "green"),
    (r"= type\b|\bopaque\b", "dim"),
    (r'%(?:"[^"]*"|[-\w.]+)', "not dim cyan"),
    (r'(?m)^%(?:"[^"]*"|[-\w.]+)', "bold"),
)
# Colouring takes a hundred times as long as printing.
_MAX_COLOURED_LENGTH = 200_000


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_file_and_names(parser)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    loaded = inputs.load(arguments.file)
    structs = inputs.select(loaded, arguments.names)
    progress.step("writing")
    with inputs.blaming(arguments.file):
        if arguments.json:
            bodies = {report_name(it.name or ""): llvm.format_body(it) for it in structs}
            output.print_json(bodies)
            return output.SUCCESS
        text = definitions(structs)
    if not text:
        output.warn(f"{inputs.title(arguments.file)} defines no structs")
    elif output.wants_colour() and len(text) <= _MAX_COLOURED_LENGTH:
        _print_in_colour(text)
    else:
        output.print_text(text)
    return output.SUCCESS


def definitions(structs: Sequence[StructType]) -> str:
    """IR that LLVM 22 reads, with typed pointers wherever it lets them stand."""
    must_erase = needs_opaque_pointers(structs, LlvmForms())
    if must_erase:
        output.warn("pointers are written as ptr, as LLVM 22 cannot read these with their pointees")
    return llvm.format_definitions(structs, opaque_pointers=must_erase)


def _print_in_colour(definitions: str) -> None:
    from rich.text import Text

    text = Text(definitions)
    for pattern, style in _STYLES:
        text.highlight_regex(pattern, style)
    output.print_styled(text)
