"""`typestore link`."""

from __future__ import annotations

import argparse
import os
import sys
from concurrent.futures import BrokenExecutor, Executor
from contextlib import nullcontext

from typestore.cli import collector, convert, inputs, output, progress, targets
from typestore.errors import TypeStoreError
from typestore.formats.linking import link_files
from typestore.formats.printable import report_name
from typestore.graph.linking import LinkResult
from typestore.layout.data_layout import DataLayout
from typestore.reports.catalog import count
from typestore.types.context import Context
from typestore.types.spelling import spell_name

_FORMAT_BY_EXTENSION = {".ll": "llvm", ".mlir": "mlir", ".spvasm": "spirv", ".h": "c"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=inputs.FILE_HELP)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        required=True,
        help="text for .ll, .mlir, .spvasm and .h, LLVM IR for -, and otherwise an archive",
    )
    parser.add_argument("--to", choices=convert.FORMATS, help="the format, whatever OUT is called")
    parser.add_argument(
        "--jobs", metavar="N", type=int, default=1, help="processes that read (default: 1)"
    )
    targets.add_target(parser, takes_rules=False)
    inputs.add_compiler(parser)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    paths, out = arguments.files, arguments.out
    inputs.refuse_stdin_twice(paths)
    if arguments.jobs < 1:
        raise output.UsageError(f"--jobs must be at least 1, not {arguments.jobs}")
    if arguments.json and output.is_stdout(out):
        raise output.UsageError("--json needs standard output, so give -o a file")
    layout = None if arguments.target is None else targets.machine(arguments.target)
    context, reports = _link(paths, min(arguments.jobs, len(paths)), layout)
    by_name = _FORMAT_BY_EXTENSION.get(os.path.splitext(out)[1].lower(), "archive")
    format = arguments.to or ("llvm" if out == "-" else by_name)
    convert.save(context, format, out, arguments.compiler)

    if arguments.json:
        files = [report.as_json(path) for path, report in zip(paths, reports, strict=True)]
        output.print_json({"structs": len(context.structs), "files": files})
        return output.SUCCESS
    lines = [f"{inputs.title(path)}: {it}\n" for path, it in zip(paths, reports, strict=True)]
    written = "standard output" if out == "-" else inputs.title(out)
    lines.append(f"wrote {count(len(context.structs), 'struct')} to {written}\n")
    output.print_text("".join(lines), sys.stderr if output.is_stdout(out) else sys.stdout)
    return output.SUCCESS


class _Report:
    """What linking one file did. Unlike the result, it does not keep the file's context alive."""

    def __init__(self, result: LinkResult) -> None:
        self._merged, self._completed = result.merged, result.completed
        self._renamed = dict(result.renamed)

    def as_json(self, path: str) -> dict[str, object]:
        return {
            "file": path,
            "merged": [report_name(it) for it in self._merged],
            "completed": [report_name(it) for it in self._completed],
            "renamed": {report_name(old): report_name(new) for old, new in self._renamed.items()},
        }

    def __str__(self) -> str:
        merged = set(self._merged)
        moved = len(self._renamed.keys() - merged)
        lines = [f"merged {len(merged):,}, completed {len(self._completed):,}, renamed {moved:,}"]
        lines += [f"  completed {spell_name(name)}" for name in self._completed]
        for old, new in self._renamed.items():
            verb = "merged {} into {}" if old in merged else "renamed {} to {}"
            lines.append("  " + verb.format(spell_name(old), spell_name(new)))
        return "\n".join(lines)


def _link(paths: list[str], jobs: int, layout: DataLayout | None) -> tuple[Context, list[_Report]]:
    # Only this process can read its own standard input, or a pipe from the shell.
    is_shared = [os.path.isfile(it) and not it.startswith(("/dev/", "/proc/")) for it in paths]
    sources = [
        path if shared and path != "-" else inputs.read(path)
        for path, shared in zip(paths, is_shared, strict=True)
    ]
    reports: list[_Report] = []

    def announce() -> None:
        if (done := len(reports)) < len(paths):
            progress.step(f"linking file {done + 1} of {len(paths)}: {inputs.title(paths[done])}")

    announce()
    with _pool(jobs) if jobs > 1 else nullcontext() as executor:

        def on_linked(_: int, result: LinkResult) -> None:
            reports.append(_Report(result))
            announce()
            collector.free_earlier_files()

        try:
            linked = link_files(sources, executor=executor, on_linked=on_linked, layout=layout)
            return linked, reports
        except BrokenExecutor:
            raise output.UsageError("a reading process died; try fewer --jobs") from None
        except TypeStoreError:
            with inputs.blaming(paths[len(reports)]):
                raise


def _pool(jobs: int) -> Executor:
    from typestore.cli.workers import Workers

    return Workers(jobs)
