"""`typestore show`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from typestore.cli import inputs, output, progress, targets
from typestore.engine.storage import body_of
from typestore.engine.uniquer import has_user_kinds
from typestore.formats import llvm
from typestore.formats.llvm.writer import needs_opaque_pointers
from typestore.formats.printable import printable
from typestore.graph.walking import walk
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.lowering import is_users
from typestore.reports.type_catalog import is_named_enum
from typestore.types.node import definition_of
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import Type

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
    targets.add_target(parser)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    loaded = inputs.load(arguments.file)
    types = inputs.named_types(loaded.context, with_enums=True)
    chosen = inputs.select(loaded, types, arguments.names)
    structs = [it for it in chosen.values() if isinstance(it, StructType)]
    reached = walk(*chosen.values()) if has_user_kinds(loaded.context) else ()
    others, layout = [*filter(is_users, reached)], None
    # Only a struct that holds a type of another kind can depend on the target.
    if arguments.target or (others and any(map(is_users, walk(*structs)))):
        layout = targets.chosen(loaded, arguments.file, arguments.target)
    progress.step("writing")
    with inputs.blaming(arguments.file), targets.advising():
        if arguments.json:
            output.print_json({name: _body(it, layout) for name, it in chosen.items()})
            return output.SUCCESS
        defined = [it for it in others if body_of(it) is not None or is_named_enum(it)]
        lines = [line for it in defined for line in _body(it, None).split("\n")]
        text = "".join([f"; {printable(it)}\n" for it in lines]) + definitions(structs, layout)
    if not text:
        output.warn(f"{inputs.title(arguments.file)} defines no structs")
    elif output.wants_colour() and len(text) <= _MAX_COLOURED_LENGTH:
        _print_in_colour(text)
    else:
        output.print_text(text)
    return output.SUCCESS


def _body(t: Type, layout: Layout | None) -> str:
    if isinstance(t, StructType):
        return llvm.format_body(t, layout=layout)
    from typestore.c import Enum, Record, source

    if isinstance(t, Enum):
        return source.enum_definitions([t])[0]
    if isinstance(t, Record) and t.body is not None:
        return source.definition(t)
    return definition_of(t) or f"{brief(t, 2000)} has no body"


def definitions(structs: Sequence[StructType], layout: Layout | None = None) -> str:
    """IR that LLVM 22 reads, with typed pointers wherever it lets them stand."""
    must_erase = needs_opaque_pointers(structs, LlvmForms(layout))
    if must_erase:
        output.warn("pointers are written as ptr, as LLVM 22 cannot read these with their pointees")
    return llvm.format_definitions(structs, opaque_pointers=must_erase, layout=layout)


def _print_in_colour(definitions: str) -> None:
    from rich.text import Text

    text = Text(definitions)
    for pattern, style in _STYLES:
        text.highlight_regex(pattern, style)
    output.print_styled(text)
