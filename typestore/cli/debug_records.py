"""The `--source` option: a file's records, as its debug types describe them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from typestore import debuginfo
from typestore.cli import inputs, progress
from typestore.cli.output import UsageError
from typestore.debuginfo.layouts.catalog import DebugCatalog
from typestore.debuginfo.layouts.nodes import Node
from typestore.debuginfo.llvm.index import index_llvm
from typestore.errors import TypeStoreError
from typestore.formats.loading import Loaded
from typestore.layout.data_layout import DataLayout
from typestore.reports.comparing import Build
from typestore.types.context import Context

_FULL_DEBUG_INFO = re.compile(r"emissionKind\s*(?::\s*FullDebug|=\s*Full)")
_KEYWORD = re.compile(r"^%?(?:struct|class|union)[. ]")


def read_records(loaded: Loaded, path: str) -> DebugCatalog:
    """Raises ParseError now or later, since an LLVM text's nodes are parsed on first use."""
    progress.step(f"reading the debug types of {inputs.title(path)}")
    integer_align = target_of(loaded).abi_align(loaded.context.i64)
    if loaded.format == "llvm":
        return DebugCatalog(index_llvm(loaded.text), integer_align)
    if loaded.format == "mlir":
        return DebugCatalog(debuginfo.parse_mlir(Context(), loaded.text).nodes, integer_align)
    return DebugCatalog(debuginfo.nodes_of(loaded.context), integer_align)


def target_of(loaded: Loaded) -> DataLayout:
    """The debug types hold the layouts themselves, so an unknown target is no error."""
    with suppress(TypeStoreError):
        return loaded.target().layout_for(loaded.context) or DataLayout("i64:64")
    return DataLayout("i64:64")


def require_records(loaded: Loaded, path: str) -> DebugCatalog:
    """As `read_records`, but a file with no debug types is an error, and not an empty result."""
    if loaded.debug_fault:
        raise UsageError(
            f"{inputs.title(path)}: LLVM cannot read its debug types: {loaded.debug_fault}"
        )
    records = read_records(loaded, path)
    if not records.named and not _FULL_DEBUG_INFO.search(loaded.text):
        advice = {
            "llvm": "compile it with -g",
            "mlir": "compile it with -g, and print it with --mlir-print-debuginfo",
            "archive": "use the module that it was made from, compiled with -g",
        }
        raise UsageError(
            f"{inputs.title(path)} has no debug types for --source; {advice[loaded.format]}"
        )
    return records


def select(records: DebugCatalog, patterns: Sequence[str]) -> dict[str, Node]:
    """The records that the NAME arguments ask for. With no NAME, all of them."""
    by_name = records.by_name()
    names = [] if patterns else list(by_name)
    for pattern in map(inputs.as_utf_8, patterns):
        names += matching_names(records, by_name, pattern) or _refuse(records, by_name, pattern)
    chosen = {}
    for name in names:
        first, _, number = name.rpartition(" #") if name not in by_name else (name, "", "")
        numbered = {first: by_name[first][0]}
        if len(by_name[first]) > 1:
            numbered = Build(records, {first: by_name[first]}).listed
        if number and name not in numbered:
            _refuse(records, by_name, name)
        chosen.update({name: numbered[name]} if number else numbered)
    return chosen


def matching_names(records: DebugCatalog, names: dict[str, list[Node]], pattern: str) -> list[str]:
    """Tries the whole name, the name without its first scopes, a typedef, and last a glob."""
    if pattern in names or re.sub(r" #\d+\Z", "", pattern) in names:
        return [pattern]
    pattern = _KEYWORD.sub("", pattern)
    return (
        [pattern] * (pattern in names)
        or [it for it in names if it.endswith("::" + pattern)]
        or [it for it in records.behind_typedef(pattern) if it in names]
        or [it for it in names if fnmatchcase(it, pattern)]
        or [it for it in names if fnmatchcase(it, "*::" + pattern)]
    )


def _refuse(records: DebugCatalog, names: dict[str, list[Node]], pattern: str) -> list[str]:
    if matching_names(records, records.by_name(defined=False), pattern):
        raise UsageError(
            f"the debug types only declare {pattern!r}; use a module that defines it, or for C++ "
            "compile with -fstandalone-debug"
        )
    short = {name.partition("<")[0].rpartition("::")[2]: name for name in names}
    advice = inputs.suggestion(pattern, list(names), short, "layout --source")
    raise UsageError(f"no record in the debug types is called {pattern!r}{advice}")
