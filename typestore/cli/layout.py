"""`typestore layout`."""

from __future__ import annotations

import argparse

from typestore.cli import inputs, output, reordering
from typestore.cli.layout_picture import draw
from typestore.cli.layout_table import print_tables
from typestore.cli.placement import layout_of, place
from typestore.core.context import Context
from typestore.core.structs import StructType
from typestore.errors import ParseError
from typestore.formats.loading import Loaded
from typestore.layout.data_layout import DataLayout

SUMMARY = "show the offsets, sizes and holes of structs"


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_file_and_names(parser)
    inputs.add_target(parser)
    parser.add_argument("--svg", metavar="OUT", help="also draw the bytes, a row to a word")
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.file
    loaded = inputs.load(path)
    structs = inputs.select(loaded, arguments.names)
    layout = inputs.choose_layout(loaded, path, arguments.target)
    draws_on_stdout = arguments.svg and output.is_stdout(arguments.svg)
    if arguments.json and draws_on_stdout:
        raise output.UsageError("--json needs standard output, so give --svg a file")
    with inputs.blaming(path):
        figures = {
            inputs.json_name(it.name or ""): _figures(it, layout)
            for it in structs
            if arguments.json
        }
    if arguments.svg or not arguments.json:
        names = _source_names(loaded, path, structs, layout)
        placements = {it: place(it, layout, names.get(it, {})) for it in structs}
        if arguments.svg:
            word = layout.store_size(loaded.context.ptr)
            output.write(arguments.svg, draw(placements, word).encode())
        if not arguments.json and not draws_on_stdout:
            is_c = reordering.is_from_c(loaded.text)
            orders = {
                it: reordering.smaller_order(it, layout, names.get(it, {}), is_c)
                for it, placement in placements.items()
                if not isinstance(placement, str) and placement.padding
            }
            print_tables(placements, orders)
    if arguments.json:
        output.print_json(figures)
    elif not structs:
        output.warn(f"{inputs.title(path)} defines no structs")
    return output.SUCCESS


def _figures(struct: StructType, layout: DataLayout) -> dict[str, object] | None:
    placed = layout_of(struct, layout)
    if placed is None:
        return None
    figures = {"size": placed.size, "align": placed.align, "offsets": placed.offsets}
    return {**figures, "scalable": True} if struct.is_scalable else figures


def _source_names(
    loaded: Loaded, path: str, structs: list[StructType], layout: DataLayout
) -> dict[StructType, dict[int, str]]:
    """Member names from the module's debug types, which a table can do without."""
    if "DICompositeType" not in loaded.text and "di_composite_type" not in loaded.text:
        return {}
    from typestore import debuginfo
    from typestore.debuginfo.member_names import MemberNames

    parse = debuginfo.parse_llvm if loaded.format == "llvm" else debuginfo.parse_mlir
    try:
        names = MemberNames(parse(Context(), loaded.text).nodes)
    except ParseError as error:
        place = f"{inputs.title(path)}:{error.line}:{error.column}"
        output.warn(f"{place}: member names are left out: {error.message}")
        return {}
    return {struct: names.of(struct, layout) for struct in structs}
