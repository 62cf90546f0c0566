"""Reads C source for `layout` and `diff`.

A file's *own* names are those that it and its includes declare, apart from the system's headers.
"""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from typestore import c
from typestore.cli import inputs, progress, targets
from typestore.cli.compilers import in_options, target_for
from typestore.cli.output import UsageError
from typestore.errors import ParseError, excerpt_of
from typestore.formats.files import descriptor_named
from typestore.formats.printable import printable
from typestore.graph.walking import walk
from typestore.layout.data_layout import DataLayout
from typestore.layout.targets import host_triple
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import Type

try:
    from typestore.interop.clang import Header, parse_header
    from typestore.interop.clang.inclusions import Inclusion, inclusions_of
    from typestore.interop.clang.own_names import OwnNames
except ImportError as error:
    raise UsageError(str(error)) from None


class CFile:
    def __init__(
        self, path: str, data: bytes, arguments: argparse.Namespace, flags: Sequence[str]
    ) -> None:
        target = _target(arguments)
        self.path, self.layout = path, target or DataLayout.host()
        self.header = _parse(path, data, target, flags)
        self.own_files: list[str] = []

    @cached_property
    def own(self) -> OwnNames:
        return OwnNames(self.header, self.own_files)

    @cached_property
    def included(self) -> list[Inclusion]:
        return inclusions_of(self.header)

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
            return dict(self.own_records())
        for pattern in map(inputs.as_utf_8, patterns):
            spellings = (f"struct {pattern}", f"union {pattern}", pattern)
            known = [it for it in spellings if it in header.types or it in header.skipped]
            if not known:
                own = dict[str, Type](self.own_records())
                glob = next((it for it in spellings if it in own), pattern)
                chosen |= inputs.select_by_glob(own, glob, "layout")
            elif known[0] in header.skipped:
                raise UsageError(printable(f"{known[0]} is skipped: {self.reason(known[0])}"))
            elif isinstance(t := header.types[known[0]], c.Record):
                chosen[title(t)] = t
            else:
                raise UsageError(f"{printable(pattern)} is `{brief(t)}`, not a struct or a union")
        return chosen

    def skipped_records(self) -> dict[str, str]:
        """Why each of its own records that has no layout has none."""
        return {it: self.reason(it) for it in self.own.record_keys if it in self.header.skipped}

    def reason(self, name: str) -> str:
        return in_options(self.header.skipped[name])


def _target(arguments: argparse.Namespace) -> DataLayout | None:
    """None stands for the host, for which clang's own default also knows the C library."""
    if arguments.target is None and arguments.compiler is None:
        return None
    layout = targets.machine(arguments.target or host_triple())
    if layout.triple is None:
        raise UsageError("--target: C needs a triple, and not a data layout string")
    return target_for(layout.triple, arguments.compiler)


def title(record: c.Record) -> str:
    return brief(record, 2000)


def is_read_in_place(path: str) -> bool:
    """Only an included file finds its neighbours, and obeys its own `#pragma once`."""
    is_named = path != "-" and descriptor_named(path) is None
    return is_named and os.path.isfile(path) and not re.search('["\r\n]', path)


def _parse(path: str, text: bytes, abi: DataLayout | None, flags: Sequence[str]) -> Header:
    if is_read_in_place(path):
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
