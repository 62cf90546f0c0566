"""Reads the type definitions of a whole LLVM module."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType

from typestore.formats.input_text import decode
from typestore.formats.llvm.definitions import DefinitionReader
from typestore.formats.llvm.lexer import LlvmScanner, scan
from typestore.formats.llvm.type_reader import DEFAULT_ADDRESS_SPACES, TypeReader
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import Type


class Module:
    """The types of one LLVM module, as `parse_module` found them."""

    def __init__(self, reader: DefinitionReader) -> None:
        self._context = reader.context
        self._aliases = reader.aliases
        self._opaque_pointers = reader.opaque_pointers
        self._address_spaces = reader.address_spaces
        self._structs = MappingProxyType(reader.structs)
        self._target = reader.target

    @property
    def structs(self) -> Mapping[str, StructType]:
        """Each struct that the text defines or declares, by name, in the order of the text."""
        return self._structs

    @property
    def data_layout(self) -> str | None:
        """The string of `target datalayout`, if the text has one."""
        return self._target.get("datalayout")

    @property
    def triple(self) -> str | None:
        """The string of `target triple`, if the text has one."""
        return self._target.get("triple")

    def parse_type(self, text: str | bytes) -> Type:
        """As `parse_type`, but it also knows the module's aliases and named address spaces."""
        return _read_one(
            self._context, text, self._aliases, self._opaque_pointers, self._address_spaces
        )

    def __repr__(self) -> str:
        return f"<LLVM module with {len(self._structs):,} structs>"


def parse_type(ctx: Context, text: str | bytes, *, opaque_pointers: bool = False) -> Type:
    """Reads one type. The structs that it names must exist in the context."""
    require(ctx, Context, "the context")
    return _read_one(ctx, text, {}, opaque_pointers, DEFAULT_ADDRESS_SPACES)


def parse_module(ctx: Context, text: str | bytes, *, opaque_pointers: bool = False) -> Module:
    """Reads every type definition of a `.ll` text into the context, or on an error none."""
    return read_module(ctx, scan(decode(text)), opaque_pointers, None)


def read_module(
    ctx: Context,
    scanner: LlvmScanner,
    opaque_pointers: bool,
    on_metadata: Callable[[], None] | None,
) -> Module:
    """`on_metadata` reads each entity that starts with `!`, which is otherwise passed over."""

    def read(transaction: StructTransaction) -> Module:
        reader = DefinitionReader(transaction, scanner, opaque_pointers)
        reader.read(on_metadata)
        return Module(reader)

    return transact(ctx, read)


def _read_one(
    context: Context,
    text: str | bytes,
    aliases: dict[str, Type],
    opaque_pointers: bool,
    address_spaces: Mapping[str, int],
) -> Type:
    scanner = scan(decode(text))
    reader = TypeReader(context, scanner, aliases, opaque_pointers, address_spaces)
    found: Type = reader.read_value()
    scanner.expect_end("after the type")
    return found
