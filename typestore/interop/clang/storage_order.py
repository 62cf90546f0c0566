"""Finds the records to which gcc's `scalar_storage_order` gives the other byte order.

clang drops that attribute and that pragma. So a source that names them is parsed again, with
an attribute that clang keeps in the place of each.
"""

from __future__ import annotations

import re

from typestore.interop.clang.libclang import TYPEDEF, identity_of, kind_of, printed
from typestore.interop.clang.listing import Listing
from typestore.interop.clang.source import Source

_NAME = "scalar_storage_order"
_PRAGMA = re.compile(
    rb"\bscalar_storage_order(?:\s|\\\r?\n|/\*.*?\*/)+(big|little|default)(-endian)?"
)
_PUSH = b"clang attribute order.push (__attribute__((no_randomize_layout)), apply_to = record)"
_POP = b"clang attribute order.pop"


def records_in_other_order(source: Source) -> set[str]:
    """Their names."""
    if not source.mentions(_NAME):
        return set()
    other = "little" if source.abi.is_big_endian else "big"
    macros = [f'-D{it}(order)=deprecated("{_NAME} " order)' for it in (_NAME, f"__{_NAME}__")]
    unit = source.rewritten(
        lambda text: _PRAGMA.sub(lambda it: _PUSH if it[1].decode() == other else _POP, text),
        macros,
    )
    listing, found = Listing(unit.cursor), set()
    typedefs = [it for it in listing.types.values() if kind_of(it) == TYPEDEF]
    for cursor in [*typedefs, *[it for each in listing.declarations.values() for it in each]]:
        if re.search(f"no_randomize_layout|{_NAME} {other}", printed(cursor)):
            found.add(listing.names.get(identity_of(cursor.type.get_canonical().get_declaration())))
    return {it for it in found if it is not None}
