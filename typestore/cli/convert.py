"""`typestore convert`."""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter

from typestore.cli import inputs, output, progress, targets
from typestore.cli.show import definitions
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import UnsupportedTypeError
from typestore.formats import archive, file_target, spirv
from typestore.formats.archive.frame import check_loadable
from typestore.formats.mlir.target import DATA_LAYOUT, TRIPLE
from typestore.formats.mlir.writer import module_with
from typestore.layout.refusals import LAYOUT_ADVICE
from typestore.reports.catalog import numbered
from typestore.types.context import Context
from typestore.types.spelling import brief, quote

FORMATS = ("llvm", "mlir", "spirv", "c", "archive")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    parser.add_argument("-o", dest="out", metavar="OUT", help="default: standard output")
    targets.add_target(parser, takes_rules=False)
    inputs.add_compiler(parser)


def run(arguments: argparse.Namespace) -> int:
    loaded = inputs.load(arguments.file)
    with inputs.blaming(arguments.file):
        if arguments.target is None:
            target = loaded.target()
        else:
            target = file_target.FileTarget.of(targets.machine(arguments.target))
        file_target.record(loaded.context, target)
        save(loaded.context, arguments.to, arguments.out, arguments.compiler)
    return output.SUCCESS


def save(context: Context, format: str, path: str | None, compiler: str | None) -> None:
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
        text = _as_c(context, compiler) if format == "c" else _as_text(context, format)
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
    for it in (
        *Snapshot(context).with_bodies,
        *inputs.unused_records(context, context.structs.values()),
    ):
        raise UnsupportedTypeError(
            f"this format holds only LLVM's structs, so it would lose {brief(it)}; write an "
            "archive or C, which keep it, or print the structs alone with `typestore show`"
        )


def _as_c(context: Context, compiler: str | None) -> str:
    from typestore.c import format_header
    from typestore.cli.compilers import in_options, target_for

    layout = archive.target_of(context)
    if layout is None or layout.triple is None:
        raise UnsupportedTypeError(f"a C header is for one system{LAYOUT_ADVICE}")
    named = inputs.named_types(context, with_enums=True)
    short = {name: re.sub(r"^(struct|union|class|enum)[. ]", "", name) for name in named}
    uses = Counter(short.values())
    declarations = [(it if uses[it] == 1 else name, named[name]) for name, it in short.items()]
    unused = inputs.unused_records(context, named.values())
    declarations += [(f"unnamed{at}", t) for at, t in enumerate(unused)]
    try:
        return format_header(numbered(declarations), target_for(layout.triple, compiler))
    except UnsupportedTypeError as error:
        raise UnsupportedTypeError(in_options(str(error))) from None
