"""The `typestore` command. Each subcommand has a module, with `configure` and `run`."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typestore
from typestore.cli import collector, progress
from typestore.cli.output import BAD_INPUT, UsageError, warn

_COMMANDS = {
    "show": "print structs, and the structs that they use, as LLVM IR",
    "layout": "show the offsets, sizes and holes of structs",
    "graph": "draw which structs contain or point to which others",
    "check": "report what LLVM would refuse, such as a struct that contains itself",
    "diff": "show which structs changed body or layout between two builds",
    "convert": "write a file's structs in another format",
    "link": "merge the types of several files, in the order given",
}
_FILES_BEFORE_FLAGS = {"layout": 1, "diff": 2}
_EPILOG = """\
FILE is LLVM IR text or bitcode, MLIR text, a typestore archive, or - for standard input.
layout and diff also read C source, with clang's flags after --.
NAME is the name of a struct or a C record, or a glob such as 'struct.*'.

exit status: 0 for success, 1 for findings (check, diff), 2 for bad input, usage or a crash,
and for a diff that finds no change but could not compare everything

example: clang -S -emit-llvm server.c && typestore layout server.ll 'struct.*'
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    _prepare_streams()
    words = sys.argv[1:] if argv is None else list(argv)
    try:
        with collector.paused(until_exit=argv is None):
            words, flags = _split_flags(words)
            arguments = _parse(words)
            arguments.flags = flags
            with progress.shown():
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
    except Exception:
        import traceback

        # Python would exit with 1, which here means that the command ran and found something.
        warn(f"error: the command crashed\n{traceback.format_exc().rstrip()}")
        return BAD_INPUT
    return status


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        # Python gives None for a stream that the shell has closed.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        with contextlib.suppress(AttributeError):
            getattr(sys, name).reconfigure(errors="backslashreplace")


def _split_flags(words: list[str]) -> tuple[list[str], list[str]]:
    """After the files of `layout` and `diff`, what follows `--` may be for clang."""
    end = words.index("--") if "--" in words else len(words)
    files = [it for it in words[1:end] if it == "-" or not it.startswith("-")]
    if words and len(files) >= _FILES_BEFORE_FLAGS.get(words[0], end):
        return words[:end], words[end + 1 :]
    return words, []


def _parse(words: list[str]) -> argparse.Namespace:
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
    chosen = next((word for word in words if word in _COMMANDS), None)
    for name, summary in _COMMANDS.items():
        description = summary[0].upper() + summary[1:] + "."
        command = commands.add_parser(name, help=summary, description=description)
        # To import the other commands too would double the time to start.
        if name == chosen:
            module = import_module(f"typestore.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments, left_over = parser.parse_known_args(words)
    if not left_over:
        return arguments
    if words[0] != chosen:
        return parser.parse_args(words)
    # argparse leaves over the names that follow an option, as in `layout a.ll --source Point`.
    return commands.choices[chosen].parse_intermixed_args(words[1:])
