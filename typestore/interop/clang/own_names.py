"""Tells a project's own declarations from those of the system's headers, for the command line."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from os.path import realpath
from typing import Any

from typestore.interop.clang.constants import Constant
from typestore.interop.clang.header import Header
from typestore.interop.clang.libclang import RECORDS, Cursor, calls, has_symbol, kind_of, path_of

_HIDDEN = 1


class OwnNames:
    """Static functions and variables are left out, since no other file can use them.

    The `files` are the project's, even if clang takes them for the system's.
    """

    def __init__(self, header: Header, files: Collection[str] = ()) -> None:
        self._header, listing = header, header._listing
        self._files, self._real = set(map(realpath, files)), cache(realpath)
        self.types = self._own(listing.types)
        self.functions = [
            it for it in self._own(listing.functions) if has_symbol(listing.functions[it])
        ]
        self.variables = [
            it for it in self._own(listing.variables) if has_symbol(listing.variables[it])
        ]
        declared = {
            name: _definition(listing.declarations[it]) for it, name in listing.names.items()
        }
        # The `name` of each record, and the keys in `types` that stand for those.
        self.records = {it for it in self._own(declared) if kind_of(declared[it]) in RECORDS}
        self.record_keys = [it for it in self.types if it.rpartition(" ")[2] in self.records]

    def all(self) -> list[str]:
        return [*self.types, *self.functions, *self.variables]

    def is_hidden(self, name: str) -> bool:
        """Whether a shared library keeps this function or variable to itself."""
        listing = self._header._listing
        cursor = listing.functions[name] if name in listing.functions else listing.variables[name]
        return bool(calls.getCursorVisibility(cursor) == _HIDDEN)

    def skipped_records(self) -> dict[str, str]:
        """Why each of its records that has been met has no body, by the record's `name`."""
        refused = self._header._reader._refused
        return {it.name: why for it, why in refused.items() if it.name in self.records}

    def constants(self) -> dict[str, Constant]:
        values = self._header.constants
        return {
            it: values[it] for it in self._own(self._header._constant_declarations) if it in values
        }

    def _own(self, declarations: Mapping[str, Cursor]) -> list[str]:
        return [name for name, it in declarations.items() if self._is_own(it.location)]

    def _is_own(self, place: Any) -> bool:
        if not place.is_in_system_header:
            return True
        return bool(self._files and place.file) and self._real(path_of(place.file)) in self._files


def _definition(declarations: list[Cursor]) -> Cursor:
    return declarations[0].get_definition() or declarations[0]
