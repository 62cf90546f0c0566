"""Reads the type definitions of a whole LLVM module."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from types import MappingProxyType

from typestore.core.checks import require
from typestore.core.collector import without_collections
from typestore.core.containment import contained, describe_cycle
from typestore.core.context import Context
from typestore.core.spelling import brief, spell_name
from typestore.core.structs import StructType
from typestore.core.transaction import Transaction, transact
from typestore.core.traversal import cycles
from typestore.core.types import Type
from typestore.errors import RedefinitionError
from typestore.formats.llvm import lexer
from typestore.formats.llvm.skipping import skip_entity
from typestore.formats.llvm.type_reader import DEFAULT_ADDRESS_SPACES, TypeReader
from typestore.formats.scanner import Scanner
from typestore.formats.source import decode, locate

_NAMED_SPACE = re.compile(r"([AGP])(\d{1,8})|p[eu]*(\d{0,8})\((.+)\):.*", re.ASCII)


class Module:
    """The types of one LLVM module, as `parse_module` found them."""

    def __init__(self, reader: _ModuleReader) -> None:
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
    return read_module(ctx, lexer.scan(decode(text)), opaque_pointers, skip_entity)


@without_collections
def read_module(
    ctx: Context, scanner: Scanner, opaque_pointers: bool, on_entity: Callable[[Scanner], None]
) -> Module:
    """`on_entity` takes each entity that is neither a type nor a target."""
    return transact(ctx, lambda it: _ModuleReader(it, scanner, opaque_pointers).read(on_entity))


@without_collections
def _read_one(
    context: Context,
    text: str | bytes,
    aliases: Mapping[str, Type],
    opaque_pointers: bool,
    address_spaces: Mapping[str, int],
) -> Type:
    scanner = lexer.scan(decode(text))

    def resolve(name: str, start: int) -> Type:
        known = aliases.get(name) or context._named.get(name)
        if known is None:
            raise scanner.error_at(start, f"the context has no struct {_show(name)}")
        return known

    found = TypeReader(context, scanner, resolve, opaque_pointers, address_spaces).read()
    scanner.expect_end("after the type")
    return found


def _show(name: str) -> str:
    return spell_name(name[:200])


class _ModuleReader:
    def __init__(self, transaction: Transaction, scanner: Scanner, opaque_pointers: bool) -> None:
        self.context = transaction.context
        self.opaque_pointers = opaque_pointers
        self.structs: dict[str, StructType] = {}
        self.aliases: dict[str, Type] = {}
        self.target: dict[str, str] = {}
        self.address_spaces = dict(DEFAULT_ADDRESS_SPACES)
        self._transaction = transaction
        self._scanner = scanner
        self._types = TypeReader(
            self.context, scanner, self._resolve, opaque_pointers, self.address_spaces
        )
        self._defined_at: dict[str, int] = {}
        self._first_used_at: dict[str, int] = {}
        self._with_body: dict[Type, int] = {}

    def read(self, on_entity: Callable[[Scanner], None]) -> Module:
        scanner = self._scanner
        while scanner.token:
            if lexer.has_sigil(scanner.token, "%"):
                self._definition()
            elif scanner.accept("target"):
                self._target_property()
            else:
                on_entity(scanner)
        for name, start in self._first_used_at.items():
            if name not in self._defined_at:
                raise scanner.error_at(start, f"{_show(name)} is used, but never defined")
        self._refuse_cycles()
        return Module(self)

    def _resolve(self, name: str, start: int) -> Type:
        alias = self.aliases.get(name)
        if alias is not None:
            return alias
        self._first_used_at.setdefault(name, start)
        return self._transaction.identified(name)

    def _definition(self) -> None:
        scanner = self._scanner
        start = scanner.start
        name = lexer.take_name(scanner)
        scanner.expect("=", "after the name")
        scanner.expect("type", "after '='")
        if name in self._defined_at:
            line, _ = locate(scanner.text, self._defined_at[name])
            raise scanner.error_at(start, f"{_show(name)} is already defined, on line {line}")
        has_body = self._types.at_body()
        if not has_body and not scanner.accept("opaque"):
            self._alias(name, start)
            return
        self._defined_at[name] = start
        struct = self.structs[name] = self._transaction.identified(name)
        if has_body:
            self._with_body[struct] = start
            try:
                self._transaction.set_body(struct, *self._types.read_body())
            except RedefinitionError as error:
                raise scanner.error_at(start, f"in this context, {error}") from None

    def _alias(self, name: str, start: int) -> None:
        scanner = self._scanner
        aliased = self._types.read_vector() if scanner.token == "<" else self._types.read()
        if aliased is self.context.void:
            raise scanner.error_at(start, "void cannot be given a name")
        if name in self._first_used_at:
            raise scanner.error_at(
                self._first_used_at[name],
                f"{_show(name)} is used before its definition ends, which only a struct may be; "
                f"it names {brief(aliased)}",
            )
        # LLVM reads a second name for a struct and then forgets it, so a use of it is an error.
        if not isinstance(aliased, StructType):
            self._defined_at[name] = start
            self.aliases[name] = aliased

    def _target_property(self) -> None:
        scanner = self._scanner
        if scanner.token not in ("datalayout", "triple"):
            raise scanner.unexpected("'datalayout' or 'triple' after target")
        name = scanner.advance()
        scanner.expect("=", f"after {name}")
        self.target[name] = lexer.take_string(scanner, f"the {name}")
        for part in self.target[name].split("-") if name == "datalayout" else ():
            if match := _NAMED_SPACE.fullmatch(part):
                self.address_spaces[match[1] or match[4]] = int(match[2] or match[3] or 0)

    def _refuse_cycles(self) -> None:
        def successors(node: Type) -> tuple[Type, ...]:
            return contained(self._transaction.current(node))

        for group in cycles(self._with_body, successors):
            ours = [node for node in group if node in self._with_body]
            if ours:
                last = max(ours, key=self._with_body.__getitem__)
                message = describe_cycle(last, group, successors)
                raise self._scanner.error_at(self._with_body[last], message)
