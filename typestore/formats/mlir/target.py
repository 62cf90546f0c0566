"""What an MLIR module's attributes say about its target."""

from __future__ import annotations

import re
from contextlib import suppress

from typestore.errors import UnsupportedTypeError
from typestore.layout.targets import layout_of

_STRING_ATTRIBUTE = re.compile(r'llvm\.(data_layout|target_triple) = "([^"\n]+)"')
_SPECIFICATION = re.compile(r"#dlti\.dl_spec<.*")
_ENTRY = re.compile(r"(?:!llvm\.ptr(?:<(\d+)>)?|\b([if]\d+))(?: =|,) dense<\[?([\d, ]+)\]?>")
_BIG_ENDIAN = re.compile(r'"dlti\.endianness"(?: =|,) "big"')


def find_target(text: str) -> tuple[str | None, str | None]:
    """The data layout string and the triple, where the module has them."""
    strings = dict(_STRING_ATTRIBUTE.findall(text))
    triple = strings.get("target_triple")
    specification = _SPECIFICATION.search(text)
    if "data_layout" in strings or specification is None:
        return strings.get("data_layout"), triple
    # MLIR's own form has no entries for vectors and aggregates, so those come from the triple.
    parts = []
    with suppress(UnsupportedTypeError):
        parts.append(layout_of(triple or ""))
    parts.append("E" if _BIG_ENDIAN.search(specification[0]) else "e")
    for space, scalar, listed in _ENTRY.findall(specification[0]):
        numbers = listed.replace(",", " ").split()
        if len(numbers) == 1:
            numbers *= 2 if scalar else 4
        parts.append(":".join([scalar or f"p{space}", *numbers]))
    return "-".join(parts), triple
