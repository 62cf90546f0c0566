"""`typestore layout`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from typestore.cli import inputs, output, progress, targets
from typestore.cli.layout_table import Table, as_json, print_tables, refusal_table, table_of
from typestore.description.type_layout import TypeLayout
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.formats.loading import Loaded
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import is_users
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal
from typestore.reports.catalog import numbered
from typestore.reports.reordering import better_order, better_order_for_clang
from typestore.reports.type_catalog import TypeCatalog
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import Type

if TYPE_CHECKING:
    from typestore.debuginfo.layouts.matching import Match

# Browsers and image libraries refuse a picture that is much higher.
_MAX_PICTURE_HEIGHT = 16_000
_COMPILED_FROM_C = re.compile(r'(?m)^\s*source_filename\s*=\s*"[^"]*\.c"')


def configure(parser: argparse.ArgumentParser) -> None:
    inputs.add_file_and_names(parser)
    targets.add_target_or_source(parser)
    parser.add_argument("--svg", metavar="OUT", help="also write a picture of the bytes")
    inputs.add_json(parser)
    inputs.add_c_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.json and _draws_on_stdout(arguments):
        raise output.UsageError("--json needs standard output, so give --svg a file")
    data = inputs.read(arguments.file)
    if inputs.is_c_source(arguments.file, data):
        _show_c(arguments, data)
        return output.SUCCESS
    arguments.names = [*arguments.names, *arguments.flags]
    loaded = inputs.load(arguments.file, data)
    with inputs.blaming(arguments.file):
        (_show_records if arguments.source else _show_types)(arguments, loaded)
    return output.SUCCESS


def _draws_on_stdout(arguments: argparse.Namespace) -> bool:
    return bool(arguments.svg) and output.is_stdout(arguments.svg)


def _show_c(arguments: argparse.Namespace, data: bytes) -> None:
    from typestore.cli.headers import CFile

    file = CFile(arguments.file, data, arguments, arguments.flags)
    with inputs.blaming(arguments.file):
        catalog = TypeCatalog(file.layout, file.select(arguments.names))
        skipped = {} if arguments.names else file.skipped_records()
        refused = [refusal_table(name, reason) for name, reason in skipped.items()]
        _show(arguments, chain(_tables(catalog, {}, True), refused), file.layout)
    if arguments.json:
        figures = {name: as_json(catalog, it) for name, it in catalog.types.items()}
        output.print_json(figures | dict.fromkeys(skipped))
    elif not catalog.types and not skipped:
        output.warn(
            f"{inputs.title(arguments.file)} has no records of its own to show; "
            "for one from the system's headers, give its NAME"
        )


def _show_records(arguments: argparse.Namespace, loaded: Loaded) -> None:
    from typestore.cli import debug_records

    records = debug_records.require_records(loaded, arguments.file)
    chosen = debug_records.select(records, arguments.names)
    progress.step("laying out")
    layouts = ((name, it, records.layout_of(it)) for name, it in chosen.items())
    tables = (table_of(records, *it, better_order(records, it[2])) for it in layouts)
    _show(arguments, tables, debug_records.target_of(loaded))
    if arguments.json:
        output.print_json({name: as_json(records, it) for name, it in chosen.items()})
    elif not chosen:
        output.warn(f"the debug types of {inputs.title(arguments.file)} define no records")


def _show_types(arguments: argparse.Namespace, loaded: Loaded) -> None:
    path, types = arguments.file, inputs.named_types(loaded.context)
    layout = targets.chosen(loaded, path, arguments.target)
    if has_user_kinds(loaded.context):
        types = _with_keyed_records(loaded, types, layout)
    try:
        chosen = inputs.select(loaded, types, arguments.names)
    except inputs.UnknownNameError as error:
        if advice := _hint_for_missing(loaded, path, [error.name]):
            raise output.UsageError(f"no LLVM struct is called {error.name!r}{advice}") from None
        raise
    if layout is None:
        if not targets.are_laid_out_alike_everywhere(chosen.values()):
            raise targets.missing(inputs.title(path))
        layout = DataLayout("")
    progress.step("laying out")
    catalog = TypeCatalog(layout, chosen)
    figures = {name: _figures(catalog, it) for name, it in chosen.items() if arguments.json}
    matches: dict[str, Match] = {}
    hint = None
    if loaded.has_debug_types and chosen:
        from typestore.cli import debug_hints

        layouts = {name: catalog.layout_of(it) for name, it in chosen.items()}
        matches, hint = debug_hints.matches(loaded, path, layouts)
    is_c = bool(_COMPILED_FROM_C.search(loaded.text, 0, 4096))
    _show(arguments, _tables(catalog, matches, is_c), layout)
    if arguments.json:
        output.print_json(figures)
    if not chosen and ((more := _hint_for_missing(loaded, path, ())) or not arguments.json):
        output.warn(f"{inputs.title(path)} defines no structs{more}")
    if hint and arguments.target is None:
        output.warn(hint)


def _with_keyed_records(
    loaded: Loaded, types: dict[str, Type], layout: Layout | None
) -> dict[str, Type]:
    """Adds the users' types that have no name but their keys, and that have members."""
    # One of `typestore.data` that this target refuses is listed too, with the reason.
    records = dict.fromkeys(inputs.unnamed_records(loaded.context))
    if layout is not None:
        named, catalog = set(types.values()), TypeCatalog(layout, {})
        keyed = [it for it in Snapshot(loaded.context).table if is_users(it) and it not in named]
        records |= dict.fromkeys([it for it in keyed if _has_members(catalog.layout_of(it))])
    return numbered([*types.items(), *[(brief(it, 200), it) for it in records]])


def _has_members(found: TypeLayout | str) -> bool:
    return not isinstance(found, str) and found.category in ("struct", "union", "enum")


def _hint_for_missing(loaded: Loaded, path: str, names: Sequence[str]) -> str:
    if not loaded.has_debug_types:
        return ""
    from typestore.cli import debug_hints

    return debug_hints.for_missing_names(loaded, path, names)


def _tables(catalog: TypeCatalog, matches: Mapping[str, Match], is_c: bool) -> Iterator[Table]:
    for name, t in catalog.types.items():
        found, match, order = catalog.layout_of(t), matches.get(name), None
        names = match.names if match else {}
        if isinstance(found, TypeLayout) and isinstance(catalog.layout, DataLayout):
            if isinstance(t, StructType) and name.startswith(("struct.", "class.")):
                aligns = match.group.alignments if match else dict
                order = better_order_for_clang(catalog, found, names, is_c, aligns)
            else:
                order = better_order(catalog, found)
        if isinstance(found, TypeLayout) and names:
            named = [it._replace(name=names.get(at)) for at, it in enumerate(found.members)]
            found = replace(found, members=named)
        yield table_of(catalog, name, t, found, order)


def _show(arguments: argparse.Namespace, wanted: Iterator[Table], layout: Layout) -> None:
    tables = list(wanted) if arguments.svg or not arguments.json else []
    if arguments.svg:
        from typestore.reports.picture import draw

        picture = draw([it.whole for it in tables], len(tables), layout, _MAX_PICTURE_HEIGHT)
        output.write(arguments.svg, picture.svg.encode())
        if not picture.is_complete:
            output.warn(
                f"the picture ends at {_MAX_PICTURE_HEIGHT:,} pixels, and leaves out the rest"
            )
    if not arguments.json and not _draws_on_stdout(arguments):
        print_tables(tables)


def _figures(catalog: TypeCatalog, t: Type) -> dict[str, object] | None:
    if not isinstance(t, StructType):
        members = getattr(catalog.layout_of(t), "members", ())
        record = as_json(catalog, t)
        return record and record | {"offsets": [it.offset_in_bits // 8 for it in members]}
    if isinstance(measured := measure(t, catalog.layout), Refusal):
        return None
    placed = catalog.layout.struct_layout(t, vscale=1)
    figures = {"size": placed.size, "align": placed.align, "offsets": placed.offsets}
    return {**figures, "scalable": True} if measured.is_scalable else figures
