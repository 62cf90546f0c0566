"""The FILE and NAME arguments, and the choice of a data layout."""

from __future__ import annotations

import argparse
import fnmatch
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from typestore.cli import progress
from typestore.cli.output import UsageError, warn
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import ParseError, TypeStoreError, UnsupportedTypeError, excerpt_of
from typestore.formats import llvm, loading
from typestore.formats.files import read_file, read_stream
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable, report_name
from typestore.layout.buffer_layout import RULES, BufferLayout
from typestore.layout.data_layout import DataLayout
from typestore.layout.targets import host_triple
from typestore.reports.catalog import numbered
from typestore.types.spelling import brief
from typestore.types.structs import is_identified
from typestore.types.types import Type

FILE_HELP = "LLVM IR text or bitcode, MLIR text, or an archive; - for standard input"
_COMPILERS = {
    ".c": "clang -g -S -emit-llvm",
    ".h": "clang -xc -g -fno-eliminate-unused-debug-types -S -emit-llvm",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "clang++ -g -fstandalone-debug -S -emit-llvm"),
    ".rs": "rustc -g --crate-type lib --emit llvm-ir",
}


class UnknownNameError(UsageError):
    """No struct matches a NAME argument."""

    def __init__(self, name: str, advice: str) -> None:
        super().__init__(f"no struct is called {name!r}{advice}")
        self.name = name


def add_file_and_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "names", metavar="NAME", nargs="*", default=[], help="a struct, or a glob (default: all)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="report as JSON")


def add_target(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--target",
        metavar="TRIPLE",
        help="a triple such as aarch64-linux-gnu, a data layout string, or for a GPU buffer "
        "std140, std430, scalar or wgsl (default: the file's)",
    )


def add_target_or_source(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    add_target(either)
    either.add_argument(
        "--source",
        action="store_true",
        help="use the source's structs, classes and unions, from the debug types (needs -g)",
    )


def mention_c(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A .h or .c file is read with libclang. Give its flags after --, as in -- -Iinclude"
    )


def is_c(path: str) -> bool:
    return path.endswith((".h", ".c"))


def is_c_source(path: str) -> bool:
    """`clang -S -emit-llvm -o a.c` is unwise, but its output is still read for what it is."""
    if not is_c(path) or not os.path.isfile(path):
        return is_c(path)
    return not loading.is_recognized(read(path))


def title(path: str) -> str:
    return "<stdin>" if path == "-" else printable(path)


def read(path: str) -> bytes:
    if path == "-" and sys.stdin is None:
        raise UsageError("standard input is closed")
    progress.step(f"reading {title(path)}")
    try:
        if path != "-":
            return read_file(path)
        with progress.hidden() if sys.stdin.isatty() else nullcontext():
            return read_stream(sys.stdin.buffer)
    except OSError as error:
        raise UsageError(f"{title(path)}: {error.strerror}") from None


def refuse_stdin_twice(paths: Sequence[str]) -> None:
    if paths.count("-") > 1:
        raise UsageError("standard input can be read only once")


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Puts the file's name on an error, with line and column where editors look for them."""
    try:
        yield
    except ParseError as error:
        place = f"{title(path)}:{error.line}:{error.column}"
        cause = error.message.removeprefix(f"{title(path)}: ")
        message = f"{place}: {cause}\n{excerpt_of(error)}".rstrip()
        if compiler := _COMPILERS.get(os.path.splitext(path)[1]):
            cause = "only layout and diff read C" if is_c(path) else "typestore does not read it"
            message += f"\nthis is source code, and {cause}; compile it with `{compiler}` first"
        raise UsageError(message) from None
    except TypeStoreError as error:
        raise UsageError(f"{title(path)}: {error}") from None


def load(path: str) -> Loaded:
    with blaming(path):
        return loading.load(read(path), title(path))


def named_types(loaded: Loaded) -> dict[str, Type]:
    """By their names in a report: the structs, then C's records and other types with a body."""
    structs = [(report_name(name), it) for name, it in loaded.context.structs.items()]
    others = Snapshot(loaded.context).with_bodies if has_user_kinds(loaded.context) else []
    return numbered([*structs, *[(brief(it, 2000), it) for it in others]])


def select(loaded: Loaded, types: dict[str, Type], patterns: Sequence[str]) -> dict[str, Type]:
    """The types that the NAME arguments ask for, in their order; with none, all."""
    chosen = {} if patterns else types
    for pattern in map(as_utf_8, patterns):
        name = next(filter(types.__contains__, _spellings(loaded, pattern)), None)
        chosen |= select_by_glob(types, pattern, "show") if name is None else {name: types[name]}
    return chosen


def select_by_glob(types: dict[str, Type], pattern: str, listing_command: str) -> dict[str, Type]:
    found = {name: t for name, t in types.items() if fnmatch.fnmatchcase(name, pattern)}
    if not found:
        # People leave out the `struct.` that clang adds.
        short = {re.split("[. ]", name, maxsplit=1)[-1]: name for name in types}
        raise UnknownNameError(pattern, suggestion(pattern, list(types), short, listing_command))
    return found


def as_utf_8(argument: str) -> str:
    """Whatever the locale, names in a module are UTF-8."""
    return os.fsencode(argument).decode("utf-8", "surrogateescape")


def _spellings(loaded: Loaded, name: str) -> Iterator[str]:
    """The names in a report that a NAME may mean, the likeliest first."""
    yield name
    if name.startswith("%"):
        with suppress(ParseError):
            if is_identified(found := llvm.parse_type(loaded.context, name)):
                yield report_name(found.name or "")
    yield report_name(name)
    if re.fullmatch("[0-9]{1,10}", name):
        yield f"%{int(name)}"
    yield from (f"struct {name}", f"union {name}")


def suggestion(pattern: str, names: list[str], short: dict[str, str], listing_command: str) -> str:
    """The end of a message about an unknown name. `short` has the names by their short forms."""
    import difflib

    if not names:
        return "; the file defines none"
    containing = sorted((name for name in names if pattern.lower() in name.lower()), key=len)
    close = [short[name] for name in difflib.get_close_matches(pattern, short)]
    nearest = list(dict.fromkeys([*difflib.get_close_matches(pattern, names), *close, *containing]))
    if not nearest:
        return f"; `typestore {listing_command} FILE` lists them all"
    return f"; did you mean {' or '.join(repr(name[:200]) for name in nearest[:3])}?"


def pass_on_notice(loaded: Loaded, path: str) -> None:
    """Says so if defaults stand in for a part of the file's data layout."""
    if loaded.notice:
        warn(f"{title(path)}: {loaded.notice}")


def choose_layout(loaded: Loaded, path: str, target: str | None) -> DataLayout | BufferLayout:
    """The target's layout, or else the file's, or its triple's, or with a warning the host's."""
    if target in RULES:
        return BufferLayout(target)
    if target is not None:
        is_layout_string = ":" in target or target.partition("-")[0] in ("e", "E")
        try:
            return DataLayout(target) if is_layout_string else DataLayout.for_target(target)
        except ParseError as error:
            raise UsageError(f"--target: {error.message}") from None
    # As in LLVM, an empty layout beside a triple means the triple's.
    if loaded.data_layout or (loaded.data_layout is not None and not loaded.triple):
        pass_on_notice(loaded, path)
        try:
            return DataLayout(loaded.data_layout)
        except ParseError as error:
            raise UsageError(f"{title(path)}: {error.message}; choose one with --target") from None
    if loaded.triple:
        try:
            return DataLayout.for_target(loaded.triple)
        except UnsupportedTypeError as error:
            raise UsageError(
                f"{title(path)} has no data layout, so --target is needed: {error}"
            ) from None
    warn(
        f"{title(path)} has no data layout, so this uses the host's ({host_triple()}); "
        "choose another with --target"
    )
    return DataLayout.host()
