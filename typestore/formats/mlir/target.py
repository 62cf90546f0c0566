"""What the attributes of an MLIR text's outermost module say about its target."""

from __future__ import annotations

import re
from contextlib import suppress

from typestore.errors import ParseError
from typestore.formats.file_target import FileTarget
from typestore.formats.mlir import lexer
from typestore.formats.mlir.attributes import ModuleAttributes
from typestore.layout.targets import layout_of

DATA_LAYOUT, TRIPLE, _TARGET = "llvm.data_layout", "llvm.target_triple", "llvm.target"
_NUMBER = re.compile(r"\b(?:0x[0-9A-Fa-f]{1,16}|\d{1,20})\b", re.ASCII)
_TYPE_KEY = re.compile(r"!llvm\.ptr(?:<(\w+)>)?|[if]\d+", re.ASCII)
# Entries that hold one number, and are left out of a layout string when it is 0.
_LETTERS = {
    "dlti.stack_alignment": "S",
    "dlti.alloca_memory_space": "A",
    "dlti.global_memory_space": "G",
    "dlti.program_memory_space": "P",
}


def find_target(text: str) -> FileTarget:
    """The data layout string and the triple, where the module has them.

    A `dl_spec` beside an unknown triple is an UnsupportedTypeError.
    """
    if not any(name in text for name in (DATA_LAYOUT, _TARGET, "dl_spec")):
        return FileTarget()
    module = ModuleAttributes(text)
    target = dict(module.parameters(module.values.get(_TARGET, "")))
    # mlir-translate writes an empty triple for a module that has none.
    triple = _string(module.values.get(TRIPLE, "")) or _string(target.get("triple", "")) or None
    data_layout = _string(module.values.get(DATA_LAYOUT, ""))
    if data_layout is not None:
        # As in opt, an empty layout gives way to the triple's.
        return FileTarget(None if triple and not data_layout else data_layout, triple)
    parts = [part for entry in _entries(module) if (part := _layout_part(*entry))]
    if not parts:
        return FileTarget(None, triple)
    parts = ["E" if "E" in parts else "e", *(it for it in parts if it not in ("e", "E"))]
    known = layout_of(triple) if triple else ""
    # MLIR's own form has no entries for vectors and aggregates, so those come from the triple.
    parts += [it for it in known.split("-") if it.startswith(("v", "a"))]
    return FileTarget("-".join(parts), triple)


def _entries(module: ModuleAttributes) -> list[tuple[str, str]]:
    """The keys and values of the first `#dlti.dl_spec`, which may have any name."""
    found = [value for value in module.values.values() if value.startswith("#dlti.dl_spec<")]
    entries = []
    for key, value in module.parameters(found[0]) if found else ():
        pair = module.parameters(key) if key.startswith("#dlti.dl_entry<") else []
        entries.append((pair[0][0], pair[1][0]) if len(pair) == 2 else (key, value))
    return entries


def _layout_part(key: str, value: str) -> str:
    """One entry as mlir-translate writes it. Empty if it writes nothing, as for `index`."""
    if type_key := _TYPE_KEY.fullmatch(key):
        numbers = _dense_numbers(value)
        if key.startswith("!"):
            space = "".join(_numbers(type_key[1] or ""))
            return ":".join([f"p{space}", *(numbers * 4 if len(numbers) == 1 else numbers)])
        return ":".join([key, *(numbers * 2 if len(numbers) == 1 else numbers)])
    name, numbers = _string(key), _numbers(value)
    if name in _LETTERS and numbers and numbers[0] != "0":
        return _LETTERS[name] + numbers[0]
    if name == "dlti.endianness":
        return "E" if _string(value) == "big" else "e"
    if name == "dlti.mangling_mode":
        return f"m:{_string(value)}"
    if name == "dlti.legal_int_widths" and numbers:
        return "n" + ":".join(numbers)
    if name == "dlti.function_pointer_alignment" and numbers and numbers[0] != "0":
        return ("Fn" if "true" in value else "Fi") + numbers[0]
    return ""


def _dense_numbers(value: str) -> list[str]:
    """The numbers of `dense<8>`, `dense<[8, 16]>`, or the same as a string of 64-bit words."""
    if words := re.match(r'dense<"0x((?:[0-9A-Fa-f]{16})+)">', value):
        data = bytes.fromhex(words[1])
        return [str(int.from_bytes(data[at : at + 8], "little")) for at in range(0, len(data), 8)]
    return _numbers(value.partition(">")[0])


def _numbers(value: str) -> list[str]:
    return [str(int(it, 16 if "x" in it else 10)) for it in _NUMBER.findall(value)]


def _string(value: str) -> str | None:
    with suppress(ParseError):
        return lexer.scan(value).take_string("a string")
    return None
