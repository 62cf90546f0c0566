"""`typestore convert`."""

from __future__ import annotations

import argparse
import sys

from typestore.cli import inputs, output, progress, targets
from typestore.cli.show import definitions
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import UnsupportedTypeError
from typestore.formats import archive, file_target, spirv
from typestore.formats.archive.frame import check_loadable
from typestore.formats.mlir.target import DATA_LAYOUT, TRIPLE
from typestore.formats.mlir.writer import module_with
from typestore.graph.walking import walk
from typestore.types.context import Context
from typestore.types.spelling import brief, quote

FORMATS = ("llvm", "mlir", "spirv", "archive")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    parser.add_argument("-o", dest="out", metavar="OUT", help="default: standard output")
    targets.add_target(parser, takes_rules=False)


def run(arguments: argparse.Namespace) -> int:
    loaded = inputs.load(arguments.file)
    with inputs.blaming(arguments.file):
        if arguments.target is None:
            target = loaded.target()
        else:
            target = file_target.FileTarget.of(targets.machine(arguments.target))
        file_target.record(loaded.context, target)
        save(loaded.context, arguments.to, arguments.out)
    return output.SUCCESS


def save(context: Context, format: str, path: str | None) -> None:
    """Writes the types, and the target that is recorded for the context."""
    progress.step("writing")
    if format == "archive":
        if output.is_stdout(path) and sys.stdout.isatty():
            raise output.UsageError("an archive is binary; name a file with -o, or use a pipe")
        data = archive.dumps(context)
        check_loadable(data)
        output.write(path, data)
        return
    with targets.advising():
        text = _as_text(context, format)
    output.write(path, text.encode())


def _as_text(context: Context, format: str) -> str:
    structs, layout = list(context.structs.values()), None
    data_layout, triple = file_target.recorded(context)
    if has_user_kinds(context):
        _refuse_to_drop_records(context)
        layout = archive.target_of(context)
    if format == "llvm":
        target = {"datalayout": data_layout, "triple": triple}
        text = "".join(f"target {k} = {quote(v)}\n" for k, v in target.items() if v is not None)
        return text + definitions(structs, layout)
    if format == "mlir":
        target = {DATA_LAYOUT: data_layout, TRIPLE: triple}
        attributes = {k: quote(v) for k, v in target.items() if v is not None}
        return module_with(structs, attributes, layout=layout)
    return spirv.format_module(structs, layout=layout)


def _refuse_to_drop_records(context: Context) -> None:
    """These formats name only LLVM's structs. A record with no name is written where it is used."""
    used = set(walk(*context.structs.values()))
    unused = [it for it in inputs.unnamed_records(context) if it not in used]
    for it in (*Snapshot(context).with_bodies, *unused):
        raise UnsupportedTypeError(
            f"this format holds only LLVM's structs, so it would lose {brief(it)}; write an "
            "archive, which keeps it, or print the structs alone with `typestore show`"
        )
