"""The files that a source includes, for the command line."""

from __future__ import annotations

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
    """Leaves out what the system's headers include."""
    # The bindings' `get_includes` gives places that lie in freed memory.
    unit, _ = header._source.followed_by(b"", LIST_MACROS)
    found = []
    for kind, directive, _ in children(unit.cursor):
        if kind == _DIRECTIVE and not directive.location.is_in_system_header:
            file = directive.get_included_file()
            start = cindex.SourceLocation.from_offset(unit, file, 0)
            found.append(Inclusion(name_of(directive), path_of(file), start.is_in_system_header))
    return found
