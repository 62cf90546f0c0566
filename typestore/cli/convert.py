"""`typestore convert`."""

from __future__ import annotations

import argparse
import sys

from typestore.cli import inputs, output, progress
from typestore.cli.show import definitions
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import UnsupportedTypeError
from typestore.formats import archive, spirv
from typestore.formats.archive.frame import check_loadable
from typestore.formats.mlir.target import DATA_LAYOUT, TRIPLE
from typestore.formats.mlir.writer import module_with
from typestore.layout.refusals import LAYOUT_ADVICE
from typestore.types.context import Context
from typestore.types.spelling import brief, quote
from typestore.types.structs import StructType

FORMATS = ("llvm", "mlir", "spirv", "archive")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    parser.add_argument("-o", dest="out", metavar="OUT", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    loaded = inputs.load(arguments.file)
    if arguments.to in ("llvm", "mlir"):
        inputs.pass_on_notice(loaded, arguments.file)
    with inputs.blaming(arguments.file):
        save(loaded.context, arguments.to, arguments.out, loaded.data_layout, loaded.triple)
    return output.SUCCESS


def save(
    context: Context,
    format: str,
    path: str | None,
    data_layout: str | None = None,
    triple: str | None = None,
) -> None:
    """Only LLVM IR and MLIR have a place for the data layout and the triple."""
    progress.step("writing")
    if format == "archive":
        if output.is_stdout(path) and sys.stdout.isatty():
            raise output.UsageError("an archive is binary; name a file with -o, or use a pipe")
        data = archive.dumps(context)
        check_loadable(data)
        output.write(path, data)
        return
    try:
        text = _as_text(list(context.structs.values()), format, data_layout, triple)
    except UnsupportedTypeError as error:
        advice = "; `typestore show --target TRIPLE` writes it as LLVM IR"
        raise UnsupportedTypeError(str(error).replace(LAYOUT_ADVICE, advice)) from None
    if has_user_kinds(context) and (others := Snapshot(context).with_bodies):
        output.warn(
            f"only LLVM's structs are written, so {brief(others[0])} and its like are left out; "
            "an archive keeps them"
        )
    output.write(path, text.encode())


def _as_text(
    structs: list[StructType], format: str, data_layout: str | None, triple: str | None
) -> str:
    if format == "llvm":
        target = {"datalayout": data_layout, "triple": triple}
        text = "".join(f"target {k} = {quote(v)}\n" for k, v in target.items() if v is not None)
        return text + definitions(structs)
    if format == "mlir":
        target = {DATA_LAYOUT: data_layout, TRIPLE: triple}
        return module_with(structs, {k: quote(v) for k, v in target.items() if v is not None})
    return spirv.format_module(structs)
