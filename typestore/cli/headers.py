"""Reads C source for `layout` and `diff`.

A file's *own* names are those that it and its includes declare, apart from the system's headers.
"""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterable, Sequence

from typestore import c
from typestore.cli import inputs, progress
from typestore.cli.output import UsageError, warn
from typestore.errors import ParseError, UnsupportedTypeError, excerpt_of
from typestore.formats.printable import printable
from typestore.graph.walking import walk
from typestore.reports.catalog import count
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import Type

try:
    from typestore.interop.clang import Header, parse_header
    from typestore.interop.clang.own_names import OwnNames
except ImportError as error:
    raise UsageError(str(error)) from None

_MOST_WARNINGS = 20


class CFile:
    def __init__(self, path: str, arguments: argparse.Namespace) -> None:
        try:
            abi = c.Abi.for_target(arguments.target) if arguments.target else None
        except UnsupportedTypeError as error:
            raise UsageError(f"--target: {error}") from None
        self.path, self.layout = path, (abi or c.Abi.host()).layout
        self.header = _parse(path, abi, arguments.flags)
        self.own = OwnNames(self.header)

    def records_from(self, roots: Iterable[Type]) -> dict[str, c.Record]:
        """The defined records that they reach. An anonymous one is a part of its holder."""
        given = list(roots)
        reached = [it for it in [*given, *walk(*given)] if isinstance(it, c.Record)]
        anonymous = {it.type for record in reached for it in record.members if it.name is None}
        anonymous -= {it for it in reached if "." not in it.name}  # With -fms-extensions.
        return {title(it): it for it in reached if it.body is not None and it not in anonymous}

    def own_records(self) -> dict[str, c.Record]:
        types, variables = self.header.types, self.header.variables
        roots = [types[it] for it in self.own.types if it in types]
        roots += [variables[it] for it in self.own.variables if it in variables]
        return {k: v for k, v in self.records_from(roots).items() if v.name in self.own.records}

    def select(self, patterns: Sequence[str]) -> dict[str, Type]:
        """With no pattern, its own records. A name may be a typedef, and may be the system's."""
        header, chosen = self.header, dict[str, Type]()
        if not patterns:
            skipped = [it for it in self.own.record_keys if it in header.skipped]
            self.warn_of_skipped(skipped, "is not shown")
            return dict(self.own_records())
        for pattern in map(inputs.as_utf_8, patterns):
            spellings = (f"struct {pattern}", f"union {pattern}", pattern)
            known = [it for it in spellings if it in header.types or it in header.skipped]
            if not known:
                own = dict[str, Type](self.own_records())
                glob = next((it for it in spellings if it in own), pattern)
                chosen |= inputs.select_by_glob(own, glob, "layout")
            elif isinstance(t := header.types[known[0]], c.Record):
                chosen[title(t)] = t
            else:
                raise UsageError(f"{printable(pattern)} is `{brief(t)}`, not a struct or a union")
        return chosen

    def warn_of_skipped(self, names: Sequence[str], consequence: str) -> None:
        place = inputs.title(self.path)
        for name in names[:_MOST_WARNINGS]:
            warn(printable(f"{place}: {name} {consequence}: {self.header.skipped[name]}"))
        if rest := names[_MOST_WARNINGS:]:
            warn(f"{place}: the same goes for {count(len(rest), 'more name')}")


def title(record: c.Record) -> str:
    return brief(record, 2000)


def _parse(path: str, abi: c.Abi | None, flags: Sequence[str]) -> Header:
    text = inputs.read(path)
    # Only an included file finds its neighbours, and obeys its own `#pragma once`.
    if os.path.isfile(path) and inputs.is_c(path) and not re.search('["\r\n]', path):
        text = b'#include "%b"' % os.fsencode(path)
    progress.step(f"parsing {inputs.title(path)}")
    with inputs.blaming(path):
        try:
            return parse_header(Context(), text, abi, flags=flags)
        except ImportError as error:
            raise UsageError(str(error)) from None
        except ParseError as error:
            included = re.fullmatch("in (.*?): (.*)", error.message, re.DOTALL)
            place, cause = included.groups() if included else (inputs.title(path), error.message)
            place += f":{error.line}:{error.column}" * bool(excerpt_of(error))
            cause += " (flags go after --)" * ("flag -I" in cause)
            raise UsageError(f"{place}: {cause}\n{excerpt_of(error)}".rstrip()) from None
