"""`typestore check`."""

from __future__ import annotations

import argparse

from typestore.cli import collector, inputs, output, progress
from typestore.graph.verifying import verify
from typestore.reports.catalog import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=inputs.FILE_HELP)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs.refuse_stdin_twice(arguments.files)
    status = output.SUCCESS
    report: dict[str, list[str]] = {}
    for path in arguments.files:
        collector.free_earlier_files()
        # One bad file does not hide what is wrong with the others.
        try:
            context = inputs.load(path).context
        except output.UsageError as error:
            output.warn(f"error: {error}")
            status = output.BAD_INPUT
            continue
        progress.step(f"checking {inputs.title(path)}")
        messages = report[path] = [problem.message for problem in verify(context)]
        if messages:
            status = max(status, output.FINDINGS)
        if not arguments.json:
            for message in messages or [f"ok, {count(len(context.structs), 'struct')}"]:
                output.print_text(f"{inputs.title(path)}: {message}\n")
    if arguments.json:
        output.print_json(report)
    return status
