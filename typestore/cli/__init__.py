"""The `typestore` command. Each subcommand has a module, with `configure` and `run`."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence

import typestore
from typestore.cli import check, collector, convert, diff, graph, layout, link, show
from typestore.cli.output import BAD_INPUT, UsageError, warn

_COMMANDS = (show, layout, graph, check, diff, convert, link)
_EPILOG = """\
FILE is LLVM IR text, MLIR text, an archive, or - for standard input; its content decides.
NAME is a struct's name or, failing that, a glob such as 'struct.*'.

exit status: 0 for success, 1 for findings (check, diff), 2 for bad input or usage

example: clang -S -emit-llvm server.c && typestore layout server.ll 'struct.*'
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    _prepare_streams()
    arguments = _parser().parse_args(argv)
    try:
        with collector.paused(until_exit=argv is None):
            status: int = arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
    except (typestore.TypeStoreError, UsageError) as error:
        warn(f"error: {error}")
        return BAD_INPUT
    except OSError as error:
        warn(f"error: {error.filename or 'the output'}: {error.strerror or error}")
        return BAD_INPUT
    except MemoryError:
        warn("error: out of memory")
        return BAD_INPUT
    return status


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        # Python gives None for a stream that the shell has closed.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        with contextlib.suppress(AttributeError):
            getattr(sys, name).reconfigure(errors="backslashreplace")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="typestore",
        description="Look at, compare, convert and link the types of LLVM and MLIR modules.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    build = "compiled" if typestore.COMPILED else "pure Python"
    version = f"typestore {typestore.__version__} ({build})"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        summary = module.SUMMARY
        name = module.__name__.rpartition(".")[2]
        description = summary[0].upper() + summary[1:] + "."
        command = commands.add_parser(name, help=summary, description=description)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser
