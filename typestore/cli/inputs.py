"""The FILE and NAME arguments."""

from __future__ import annotations

import argparse
import fnmatch
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from typestore.cli import progress
from typestore.cli.output import UsageError
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import ParseError, TypeStoreError, excerpt_of
from typestore.formats import llvm, loading
from typestore.formats.files import read_file, read_stream
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable, report_name
from typestore.graph.walking import walk
from typestore.reports.catalog import numbered
from typestore.reports.type_catalog import is_named_enum
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.structs import is_identified
from typestore.types.types import Type

FILE_HELP = "LLVM IR text or bitcode, MLIR text, or an archive; - for standard input"
_COMPILERS = {
    ".c": "clang -g -S -emit-llvm",
    ".h": "clang -xc -g -fno-eliminate-unused-debug-types -S -emit-llvm",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "clang++ -g -fstandalone-debug -S -emit-llvm"),
    **dict.fromkeys(
        (".hpp", ".hh", ".hxx"),
        "clang++ -xc++ -g -fstandalone-debug -fno-eliminate-unused-debug-types -S -emit-llvm",
    ),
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


def add_c_options(parser: argparse.ArgumentParser) -> None:
    add_compiler(parser)
    parser.epilog = "C source is read with libclang. Give its flags after --, as in -- -Iinclude"


def add_compiler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--compiler",
        choices=["clang"],
        help="for C: take clang's layout of a record where the platform's compiler may differ",
    )


def has_c_name(path: str) -> bool:
    return _extension(path) in (".h", ".c")


def is_c_source(path: str, data: bytes) -> bool:
    """A file that is named like C, but holds IR or an archive, is not C."""
    if has_c_name(path):
        return not loading.is_recognized(data)
    return _extension(path) not in _COMPILERS and loading.is_c(data)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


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
def blaming(path: str, data: bytes = b"") -> Iterator[None]:
    """Puts the file's name on an error, with line and column where editors look for them."""
    try:
        yield
    except ParseError as error:
        place = f"{title(path)}:{error.line}:{error.column}"
        cause = error.message.removeprefix(f"{title(path)}: ")
        message = f"{place}: {cause}\n{excerpt_of(error)}".rstrip()
        is_c = is_c_source(path, data)
        if compiler := _COMPILERS.get(_extension(path), _COMPILERS[".h"] * is_c):
            cause = "only layout and diff read C" if is_c else "typestore does not read it"
            message += f"\nthis is source code, and {cause}; compile it with `{compiler}` first"
        raise UsageError(message) from None
    except TypeStoreError as error:
        raise UsageError(f"{title(path)}: {error}") from None


def load(path: str, data: bytes | None = None) -> Loaded:
    """`data` is the file's content, if that has been read already."""
    with blaming(path):
        data = read(path) if data is None else data
    with blaming(path, data):
        return loading.load(data, title(path))


def named_types(context: Context, *, with_enums: bool = False) -> dict[str, Type]:
    """By their names in a report: the structs, then C's records and other types with a body."""
    structs = [(report_name(name), it) for name, it in context.structs.items()]
    others = []
    if has_user_kinds(context):
        snapshot = Snapshot(context)
        others = [*snapshot.with_bodies, *filter(is_named_enum, snapshot.table * with_enums)]
    return numbered([*structs, *[(brief(it, 2000), it) for it in others]])


def unnamed_records(context: Context) -> list[Type]:
    """The structs, unions and enums of `typestore.data`."""
    from typestore.data import Enum, Struct, Union

    return [it for it in Snapshot(context).table if isinstance(it, Struct | Union | Enum)]


def unused_records(context: Context, named: Iterable[Type]) -> list[Type]:
    """Those with no name that no named type reaches."""
    records = unnamed_records(context) if has_user_kinds(context) else []
    used = set(walk(*named)) if records else set()
    return [it for it in records if it not in used]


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
    yield from (f"struct {name}", f"union {name}", f"enum {name}")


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
