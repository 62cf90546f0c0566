"""`typestore graph`."""

from __future__ import annotations

import argparse
import shutil
import subprocess
from collections.abc import Mapping

from typestore.cli import inputs, output, progress
from typestore.engine.states import DEFINED
from typestore.engine.storage import state_of
from typestore.formats.printable import printable
from typestore.graph.walking import walk
from typestore.layout.lowering import is_users
from typestore.layout.sizedness import held_by_value
from typestore.support.traversal import postorder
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
    loaded = inputs.load(arguments.file)
    types = inputs.named_types(loaded.context)
    roots = inputs.select(loaded, types, arguments.names).values()
    progress.step("drawing")
    names = {it: name for name, it in types.items()}
    drawn = {it: names[it] for it in walk(*roots) if it in names}
    data = _dot(drawn).encode()
    if arguments.out.lower().endswith(".svg"):
        data = _svg(data, len(drawn))
    output.write(arguments.out, data)
    return output.SUCCESS


def _edges(t: Type, names: Mapping[Type, str]) -> list[tuple[Type, bool]]:
    """Each named type that it mentions, and whether that is by value."""

    def parts(node: Type, is_held: bool) -> list[tuple[Type, bool]]:
        forms = held_by_value(node) if is_users(node) else [node]
        is_held = is_held and not all(isinstance(it, PointerType | FunctionType) for it in forms)
        return [(child, is_held) for child in node.children]

    inline = postorder(held_by_value(t), lambda it: () if it in names else held_by_value(it))
    held = dict.fromkeys(inline)
    reached = postorder(parts(t, True), lambda step: [] if step[0] in names else parts(*step))
    # The key of a user's type may name a type that its lowering does not hold.
    edges = [(it, True) for it in held] + [(it, is_held and it in held) for it, is_held in reached]
    return [edge for edge in dict.fromkeys(edges) if edge[0] in names]


def _dot(names: Mapping[Type, str]) -> str:
    lines = [
        "digraph types {",
        f'  graph [rankdir=LR, fontname="Helvetica", fontsize=10, label="{_LEGEND}"];',
        '  node [shape=box, style="rounded,filled", fillcolor="#dbe9f6", fontname="Helvetica"];',
    ]
    ids = {struct: f"n{number}" for number, struct in enumerate(names)}
    for struct, name in names.items():
        name = printable(name) or '""'
        label = name if len(name) <= _MAX_LABEL else f"{name[: _MAX_LABEL - 16]}...{name[-13:]}"
        look = ', style="rounded,dotted"' if state_of(struct) != DEFINED else ""
        lines.append(
            f"  {ids[struct]} [label={_quote(label)}, tooltip={_quote(name[:2000])}{look}];"
        )
    for struct in names:
        for other, is_held in _edges(struct, names):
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
