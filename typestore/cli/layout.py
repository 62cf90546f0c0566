"""`typestore layout`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from typestore.cli import inputs, output, progress, reordering
from typestore.cli.layout_table import Table, print_tables
from typestore.errors import ParseError, TypeStoreError
from typestore.formats.loading import Loaded
from typestore.formats.printable import display_name, printable, report_name
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.placement import Placement, layout_of, place, row_size
from typestore.types.structs import StructType

# Browsers and image libraries refuse a picture that is much higher.
_MAX_PICTURE_HEIGHT = 16_000


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_file_and_names(parser)
    inputs.add_target_or_source(parser)
    parser.add_argument("--svg", metavar="OUT", help="also write a picture of the bytes")
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.json and _draws_on_stdout(arguments):
        raise output.UsageError("--json needs standard output, so give --svg a file")
    loaded = inputs.load(arguments.file)
    with inputs.blaming(arguments.file):
        (_show_records if arguments.source else _show_structs)(arguments, loaded)
    return output.SUCCESS


def _draws_on_stdout(arguments: argparse.Namespace) -> bool:
    return bool(arguments.svg) and output.is_stdout(arguments.svg)


def _show_records(arguments: argparse.Namespace, loaded: Loaded) -> None:
    from typestore.cli import source

    records = source.require_records(loaded, arguments.file)
    chosen = source.select(records, arguments.names)
    progress.step("laying out")
    if arguments.svg or not arguments.json:
        tables = [Table(printable(it), source.place(records, chosen[it])) for it in chosen]
        _show(arguments, tables, _pointer_size(loaded))
    if arguments.json:
        output.print_json({name: source.figures(records, it) for name, it in chosen.items()})
    elif not chosen:
        output.warn(f"the debug types of {inputs.title(arguments.file)} define no records")


def _pointer_size(loaded: Loaded) -> int:
    """It only sets the width of the picture's rows, so an unknown target is no error."""
    with suppress(TypeStoreError):
        return DataLayout(loaded.data_layout or "").store_size(loaded.context.ptr)
    return 8


def _show_structs(arguments: argparse.Namespace, loaded: Loaded) -> None:
    path = arguments.file
    try:
        structs = inputs.select(loaded, arguments.names)
    except inputs.UnknownNameError as error:
        if advice := _hint_for_missing(loaded, path, [error.name]):
            raise output.UsageError(f"no LLVM struct is called {error.name!r}{advice}") from None
        raise
    layout = inputs.choose_layout(loaded, path, arguments.target)
    progress.step("laying out")
    figures = {report_name(it.name or ""): _figures(it, layout) for it in structs if arguments.json}
    needs_tables, hint = arguments.svg or not arguments.json, None
    if needs_tables or loaded.has_debug_types:
        placements = {it: place(it, layout) for it in structs}
        names: dict[StructType, dict[int, str]] = {}
        if loaded.has_debug_types and structs:
            from typestore.cli import debug_hints

            names, hint = debug_hints.field_names(loaded, path, placements)
        if needs_tables:
            tables = list(_tables(loaded, path, placements, layout, names))
            _show(arguments, tables, row_size(layout, loaded.context))
    if arguments.json:
        output.print_json(figures)
    if not structs and ((more := _hint_for_missing(loaded, path, ())) or not arguments.json):
        output.warn(f"{inputs.title(path)} defines no structs{more}")
    if hint and arguments.target is None:
        output.warn(hint)


def _hint_for_missing(loaded: Loaded, path: str, names: Sequence[str]) -> str:
    if not loaded.has_debug_types:
        return ""
    from typestore.cli import debug_hints

    return debug_hints.for_missing_names(loaded, path, names)


def _tables(
    loaded: Loaded,
    path: str,
    placements: dict[StructType, Placement | str],
    layout: Layout,
    field_names: dict[StructType, dict[int, str]],
) -> Iterator[Table]:
    is_c, alignments = reordering.is_from_c(loaded.text), None

    def source_aligns(struct: StructType, placement: Placement) -> dict[int | None, int]:
        from typestore.cli.alignments import SourceAlignments

        nonlocal alignments
        alignments = alignments or SourceAlignments(loaded, path)
        # Debug types that cannot be read only make the advice unsure.
        with suppress(ParseError):
            return alignments.of(struct, placement)
        return {}

    for struct, placement in placements.items():
        names, better = field_names.get(struct, {}), None
        if not isinstance(placement, str):
            if isinstance(layout, DataLayout):
                asked = partial(source_aligns, struct, placement)
                better = reordering.smaller_order(struct, layout, names, is_c, asked)
            placement = placement.with_names(names) if names else placement
        yield Table(display_name(struct.name or ""), placement, better)


def _show(arguments: argparse.Namespace, tables: list[Table], word: int) -> None:
    if arguments.svg:
        from typestore.formats.picture import draw

        picture = draw([it[:2] for it in tables], len(tables), word, _MAX_PICTURE_HEIGHT)
        output.write(arguments.svg, picture.svg.encode())
        if not picture.is_complete:
            output.warn(
                f"the picture ends at {_MAX_PICTURE_HEIGHT:,} pixels, and leaves out the rest"
            )
    if not arguments.json and not _draws_on_stdout(arguments):
        print_tables(tables, numbered=not arguments.source)


def _figures(struct: StructType, layout: Layout) -> dict[str, object] | None:
    placed = layout_of(struct, layout)
    if placed is None:
        return None
    figures = {"size": placed.size, "align": placed.align, "offsets": placed.offsets}
    return {**figures, "scalable": True} if struct.is_scalable else figures
