"""`typestore graph`."""

from __future__ import annotations

import argparse
import shutil
import subprocess
from collections.abc import Sequence

from typestore.cli import inputs, output, progress
from typestore.formats.printable import display_name
from typestore.graph.walking import walk
from typestore.support.traversal import postorder
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, PointerType, Type

_MAX_LABEL = 60
# Graphviz takes minutes to lay out more.
_MAX_DRAWN = 2_000
_LEGEND = "solid, with a diamond: holds by value      dashed: points at      dotted box: no body"
_OTHER_PICTURES = (".png", ".pdf", ".jpg", ".jpeg", ".gif", ".eps")


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_file_and_names(parser)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        required=True,
        help="SVG for .svg, which needs Graphviz; DOT for any other name, or for -",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.out.lower().endswith(_OTHER_PICTURES):
        raise output.UsageError("the graph is written as SVG or DOT; end the name in .svg or .dot")
    roots = inputs.select(inputs.load(arguments.file), arguments.names)
    progress.step("drawing")
    structs = [node for node in walk(*roots) if is_identified(node)]
    data = _dot(structs).encode()
    if arguments.out.lower().endswith(".svg"):
        data = _svg(data, len(structs))
    output.write(arguments.out, data)
    return output.SUCCESS


def _edges(struct: StructType) -> list[tuple[StructType, bool]]:
    """Each named struct that its body mentions, and whether that is by value."""

    def unnamed_parts(step: tuple[Type, bool]) -> list[tuple[Type, bool]]:
        node, is_held = step
        is_held = is_held and not isinstance(node, PointerType | FunctionType)
        return [] if is_identified(node) else [(child, is_held) for child in node.children]

    reached = postorder([(field, True) for field in struct.body], unnamed_parts)
    return [(node, is_held) for node, is_held in reached if is_identified(node)]


def _dot(structs: Sequence[StructType]) -> str:
    lines = [
        "digraph types {",
        f'  graph [rankdir=LR, fontname="Helvetica", fontsize=10, label="{_LEGEND}"];',
        '  node [shape=box, style="rounded,filled", fillcolor="#dbe9f6", fontname="Helvetica"];',
    ]
    ids = {struct: f"n{number}" for number, struct in enumerate(structs)}
    for struct in structs:
        name = display_name(struct.name or "")
        label = name if len(name) <= _MAX_LABEL else f"{name[: _MAX_LABEL - 16]}...{name[-13:]}"
        look = ', style="rounded,dotted"' if struct.is_opaque else ""
        lines.append(
            f"  {ids[struct]} [label={_quote(label)}, tooltip={_quote(name[:2000])}{look}];"
        )
    for struct in structs:
        for other, is_held in _edges(struct):
            look = "dir=both, arrowtail=diamond" if is_held else 'style=dashed, color="#b45309"'
            lines.append(f"  {ids[struct]} -> {ids[other]} [{look}];")
    return "\n".join([*lines, "}", ""])


def _quote(text: str) -> str:
    # Graphviz expands both backslash escapes and HTML entities in a label.
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _svg(dot: bytes, struct_count: int) -> bytes:
    instead = "or write DOT, with a name that ends in .dot"
    program = shutil.which("dot")
    if program is None:
        raise output.UsageError(
            f"SVG needs Graphviz's `dot`, which is not on PATH; install it, {instead}"
        )
    if struct_count > _MAX_DRAWN:
        raise output.UsageError(
            f"{struct_count:,} structs are more than the {_MAX_DRAWN:,} that can be drawn; "
            f"name some, {instead}"
        )
    done = subprocess.run([program, "-Tsvg"], input=dot, capture_output=True, check=False)
    if done.returncode:
        raise output.UsageError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
