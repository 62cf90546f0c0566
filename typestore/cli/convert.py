"""`typestore convert`."""

from __future__ import annotations

import argparse
import sys

from typestore.cli import inputs, output
from typestore.cli.show import definitions
from typestore.core.context import Context
from typestore.formats import archive, mlir, spirv

SUMMARY = "write a file's structs in another format"

FORMATS = ("llvm", "mlir", "spirv", "archive")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    parser.add_argument("-o", dest="out", metavar="OUT", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    context = inputs.load(arguments.file).context
    with inputs.blaming(arguments.file):
        save(context, arguments.to, arguments.out)
    return output.SUCCESS


def save(context: Context, format: str, path: str | None) -> None:
    if format == "archive":
        if path in (None, "-") and sys.stdout.isatty():
            raise output.UsageError("an archive is binary; name a file with -o, or use a pipe")
        output.write(path, archive.dumps(context))
        return
    structs = list(context.structs.values())
    if format == "llvm":
        text = definitions(structs)
    else:
        text = (mlir if format == "mlir" else spirv).format_module(structs)
    output.write(path, text.encode())
