"""Reads a data layout string, such as `e-p:32:32-i64:64`, by the rules of LLVM 22."""

from __future__ import annotations

import re
from typing import NamedTuple

from typestore.errors import ParseError
from typestore.support.arguments import ensure

_MAX_24_BITS = 2**24 - 1
_MANGLINGS = ("e", "l", "o", "m", "x", "w", "a")
_SPACES = {"A": "alloca_space", "G": "global_space", "P": "program_space"}
_POINTER_HEAD = re.compile(r"([A-Za-z]*)([^(]*)(.*)", re.DOTALL)


class Alignment(NamedTuple):
    """In bytes."""

    abi: int
    preferred: int


class Pointer(NamedTuple):
    bits: int
    alignment: Alignment
    index_bits: int


class Specification:
    """The tables that a layout string describes, starting from LLVM's defaults."""

    def __init__(self, text: str) -> None:
        self.is_big_endian = False
        # Whether each symbol starts with `_`, as on Apple's systems and 32-bit Windows.
        self.symbols_have_underscore = False
        self.aggregate = Alignment(1, 8)
        self.integers = {
            8: Alignment(1, 1),
            16: Alignment(2, 2),
            32: Alignment(4, 4),
            64: Alignment(4, 8),
        }
        self.floats = {bits: Alignment(bits // 8, bits // 8) for bits in (16, 32, 64, 128)}
        self.vectors = {bits: Alignment(bits // 8, bits // 8) for bits in (64, 128)}
        self.pointers = {0: Pointer(64, Alignment(8, 8), 64)}
        # Where stack slots, globals and functions lie, and the spaces whose pointers are opaque.
        self.alloca_space = self.global_space = self.program_space = 0
        self.non_integral: set[int] = set()
        self._space_names: set[str] = set()
        column = 1
        for part in text.split("-") if text else ():
            try:
                self._read(part)
            except ValueError as error:
                message = f"in the data layout, {part[:40]!a} is malformed: {error}"
                raise ParseError(message, 1, column) from None
            column += len(part) + 1
        self.integer_widths = sorted(self.integers)

    def pointer(self, address_space: int) -> Pointer:
        return self.pointers.get(address_space, self.pointers[0])

    def _read(self, part: str) -> None:
        letter, rest = part[:1], part[1:]
        components = rest.split(":")
        if part.startswith("ni"):
            ensure(components[0] == "i" and len(components) > 1, "write ni:<space>[:<space>]...")
            for space in components[1:]:
                ensure(_address_space(space) != 0, "address space 0 cannot be non-integral")
                self.non_integral.add(_address_space(space))
        elif letter in ("i", "f", "v"):
            self._read_primitive(letter, components)
        elif letter == "p":
            self._read_pointer(components)
        elif letter == "a":
            ensure(2 <= len(components) <= 3, "write a:<abi>[:<preferred>]")
            ensure(not components[0].strip("0"), "the size must be 0, or left out")
            self.aggregate = _alignments(components[1:], allow_zero=True)
        elif letter in ("e", "E"):
            ensure(not rest, "write just e or E")
            self.is_big_endian = letter == "E"
        elif letter == "n":
            for width in components:
                _size(width, "a native width")
        elif letter == "S":
            _alignment(rest, "the stack alignment")
        elif letter == "F":
            ensure(rest[:1] in ("i", "n"), "write Fi<abi> or Fn<abi>")
            _alignment(rest[1:], "the function pointer alignment")
        elif letter in _SPACES:
            setattr(self, _SPACES[letter], _address_space(rest))
        elif letter == "m":
            known = ", ".join(_MANGLINGS)
            ensure(rest[:1] == ":" and rest[1:] in _MANGLINGS, f"write m: and one of {known}")
            self.symbols_have_underscore = rest[1:] in ("o", "x")
        else:
            ensure(bool(part), "it is empty; remove the extra '-'")
            # LLVM still reads `s`, and ignores it.
            ensure(letter == "s", f"no specification starts with {letter!a}")

    def _read_primitive(self, letter: str, components: list[str]) -> None:
        ensure(2 <= len(components) <= 3, f"write {letter}<size>:<abi>[:<preferred>]")
        bits = _size(components[0], "the size")
        alignment = _alignments(components[1:])
        ensure((letter, bits) != ("i", 8) or alignment.abi == 1, "i8 must be 8-bit aligned")
        {"i": self.integers, "f": self.floats, "v": self.vectors}[letter][bits] = alignment

    def _read_pointer(self, components: list[str]) -> None:
        ensure(3 <= len(components) <= 5, "write p[<space>]:<size>:<abi>[:<preferred>[:<index>]]")
        head = _POINTER_HEAD.fullmatch(components[0])
        assert head is not None
        flags, digits, name = head.groups()
        ensure(not flags.strip("eu"), "the only flags of a pointer are e and u")
        space = _address_space(digits) if digits else 0
        ensure(space != 0 or not flags, "address space 0 cannot have flags")
        if flags:
            self.non_integral.add(space)
        if name:
            ensure(len(name) > 2 and name[-1] == ")", "write the name as (<name>)")
            ensure(name not in ("(A)", "(G)", "(P)"), "the names A, G and P are taken")
            ensure(name not in self._space_names, "another address space has that name")
            self._space_names.add(name)
        bits = _size(components[1], "the pointer size")
        index_bits = _size(components[4], "the index size") if len(components) == 5 else bits
        ensure(index_bits <= bits, "the index size cannot be larger than the pointer size")
        self.pointers[space] = Pointer(bits, _alignments(components[2:4]), index_bits)


def _number(digits: str, what: str, lowest: int, highest: int) -> int:
    significant = digits.lstrip("0") or "0"
    is_number = digits.isascii() and digits.isdigit() and len(significant) <= 8
    ensure(
        is_number and lowest <= int(significant) <= highest,
        f"{what} must be a number from {lowest} to {highest}",
    )
    return int(significant)


def _size(digits: str, what: str) -> int:
    return _number(digits, what, 1, _MAX_24_BITS)


def _address_space(digits: str) -> int:
    return _number(digits, "an address space", 0, _MAX_24_BITS)


def _alignment(digits: str, what: str, allow_zero: bool = False) -> int:
    bits = _number(digits, what, 0 if allow_zero else 1, 2**16 - 1) or 8
    ensure(bits >= 8 and bits.bit_count() == 1, f"{what} must be 8 times a power of two")
    return bits // 8


def _alignments(components: list[str], allow_zero: bool = False) -> Alignment:
    abi = _alignment(components[0], "the ABI alignment", allow_zero)
    preferred = _alignment(components[1], "the preferred alignment") if components[1:] else abi
    ensure(preferred >= abi, "the preferred alignment cannot be less than the ABI alignment")
    return Alignment(abi, preferred)
