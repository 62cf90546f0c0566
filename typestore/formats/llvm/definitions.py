"""Reads the top level of an LLVM module: its type definitions and its target."""

from __future__ import annotations

import re
from collections.abc import Callable

from typestore.errors import RedefinitionError
from typestore.formats.input_text import locate
from typestore.formats.llvm.lexer import LlvmScanner
from typestore.formats.llvm.skipping import skip_entity
from typestore.formats.llvm.type_reader import (
    DEFAULT_ADDRESS_SPACES,
    Body,
    LlvmVector,
    TypeReader,
    show_name,
)
from typestore.support.traversal import cycles
from typestore.types.containment import describe_cycle
from typestore.types.node import must_not_cycle_through
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction
from typestore.types.types import Type

_NAMED_SPACE = re.compile(r"([AGP])(\d{1,8})|p[eu]*(\d{0,8})\((.+)\):.*", re.ASCII)


class DefinitionReader(TypeReader):
    def __init__(
        self, transaction: StructTransaction, scanner: LlvmScanner, opaque_pointers: bool
    ) -> None:
        self._named_spaces = dict(DEFAULT_ADDRESS_SPACES)
        context = transaction.context
        TypeReader.__init__(self, context, scanner, {}, opaque_pointers, self._named_spaces)
        self.structs: dict[str, StructType] = {}
        self.target: dict[str, str] = {}
        self._transaction = transaction
        # Where each definition starts. Those of the structs are in the order of `structs`.
        self._struct_starts: list[int] = []
        self._alias_starts: dict[str, int] = {}
        # The first use of each name that has no definition yet.
        self._undefined_at: dict[str, int] = {}
        self._declared: set[str] = set()
        # The structs that can be used before the text gives their body. Each cycle holds one.
        self._used_early: list[Type] = []

    def read(self, on_metadata: Callable[[], None] | None) -> None:
        scanner = self.tokens
        while scanner.token:
            if scanner.at_name("%"):
                self._definition()
            elif scanner.accept("target"):
                self._target_property()
            elif on_metadata is not None and scanner.at_name("!"):
                on_metadata()
            else:
                skip_entity(scanner)
        for name, start in self._undefined_at.items():
            raise scanner.error_at(start, f"{show_name(name)} is used, but never defined")
        if any(cycles(self._used_early, must_not_cycle_through)):
            self._refuse_cycles()

    def resolve(self, name: str, start: int) -> Type:
        known = self.structs.get(name) or self.aliases.get(name)
        if known is not None:
            return known
        struct = self._transaction.identified(name)
        if name not in self._undefined_at:
            self._undefined_at[name] = start
            self._used_early.append(struct)
        return struct

    def _definition(self) -> None:
        scanner = self.tokens
        start = scanner.start
        name = scanner.take_name()
        scanner.expect("=", "after the name")
        scanner.expect("type", "after '='")
        if name in self.structs or name in self.aliases:
            line, _ = locate(scanner.text, self._starts()[name])
            raise scanner.error_at(start, f"{show_name(name)} is already defined, on line {line}")
        has_body = self.at_body()
        if not has_body and not scanner.accept("opaque"):
            self._alias(name, start)
            return
        struct = self._transaction.identified(name)
        if has_body:
            body = Body(self.context, scanner, "}")
            fields = self.read_parts(body)
            try:
                self._transaction.set_body(struct, fields, body.packed)
            except RedefinitionError as error:
                raise scanner.error_at(start, f"in this context, {error}") from None
        else:
            self._declared.add(name)
            self._used_early.append(struct)
        self.structs[name] = struct
        self._struct_starts.append(start)
        self._undefined_at.pop(name, None)

    def _starts(self) -> dict[str, int]:
        return dict(zip(self.structs, self._struct_starts, strict=True)) | self._alias_starts

    def _alias(self, name: str, start: int) -> None:
        scanner = self.scanner
        if scanner.token == "<":
            aliased = self.read_parts(LlvmVector(self.context, scanner, ">"))
        else:
            aliased = self.read_value()
        if aliased is self.context.void:
            raise scanner.error_at(start, "void cannot be given a name")
        if name in self._undefined_at:
            raise scanner.error_at(
                self._undefined_at[name],
                f"{show_name(name)} is used before its definition ends, which only a struct may "
                f"be; it names {brief(aliased)}",
            )
        # LLVM reads a second name for a struct and then forgets it, so a use of it is an error.
        if not isinstance(aliased, StructType):
            self._alias_starts[name] = start
            self.aliases[name] = aliased

    def _target_property(self) -> None:
        scanner = self.scanner
        if scanner.token not in ("datalayout", "triple"):
            raise scanner.unexpected("'datalayout' or 'triple' after target")
        name = scanner.advance()
        scanner.expect("=", f"after {name}")
        self.target[name] = scanner.take_string(f"the {name}")
        for part in self.target[name].split("-") if name == "datalayout" else ():
            if match := _NAMED_SPACE.fullmatch(part):
                self._named_spaces[match[1] or match[4]] = int(match[2] or match[3] or 0)

    def _refuse_cycles(self) -> None:
        """Raises for a cycle through a body that the text gives. The context may hold others."""
        starts = self._starts()
        with_body: dict[Type, int] = {
            struct: starts[name]
            for name, struct in self.structs.items()
            if name not in self._declared
        }
        for group in cycles(with_body, must_not_cycle_through):
            if ours := [node for node in group if node in with_body]:
                last = max(ours, key=with_body.__getitem__)
                message = describe_cycle(last, group, must_not_cycle_through)
                raise self.scanner.error_at(with_body[last], message)
