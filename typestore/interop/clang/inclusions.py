"""The files that a source includes, for the command line."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from typestore.interop.clang.header import Header
from typestore.interop.clang.libclang import children, cindex, name_of, path_of
from typestore.interop.clang.source import LIST_MACROS

_DIRECTIVE = 503


class Inclusion(NamedTuple):
    name: str
    """As the directive spells it, without its quotes or brackets."""
    path: str
    is_system: bool


def inclusions_of(header: Header) -> list[Inclusion]:
    """Leaves out what the system's headers include, but for their `#include_next`."""
    # The bindings' `get_includes` gives places that lie in freed memory.
    unit, _ = header._source.followed_by(b"", LIST_MACROS)
    found, own = list[Inclusion](), set[str]()
    for kind, directive, _ in children(unit.cursor):
        if kind != _DIRECTIVE:
            continue
        # After `#pragma GCC system_header`, clang takes a file and its includes for the system's.
        holder = path_of(directive.location.file) if directive.location.is_in_system_header else ""
        name = name_of(directive)
        is_next = holder == (found[-1].path if found and found[-1].name == name else None)
        if not holder or holder in own or is_next:
            file = directive.get_included_file()
            is_beside = holder in own and Path(holder).parent / name == Path(path_of(file))
            start = cindex.SourceLocation.from_offset(unit, file, 0)
            found.append(
                Inclusion(name, path_of(file), start.is_in_system_header and not is_beside)
            )
            if not found[-1].is_system:
                own.add(found[-1].path)
    return found
