"""The grammar of one type of MLIR's LLVM dialect."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from typestore.errors import RedefinitionError
from typestore.formats.input_text import decode
from typestore.formats.mlir import lexer
from typestore.formats.mlir.lexer import scan
from typestore.formats.nesting import NestedReader
from typestore.formats.scanner import Scanner
from typestore.formats.shared_grammar import (
    Array,
    Fields,
    Parameters,
    Target,
    TypeConstruct,
    Vector,
    check_role,
)
from typestore.types import checks, roles
from typestore.types.context import Context, literal_of
from typestore.types.primitives import keyword_types
from typestore.types.spelling import quote
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import TargetType, Type

_BUILTIN = re.compile(r"index|none|complex|tensor|memref|tuple|[su]i\d+|i0+|tf32|f\d+E\w+")
_WIDTHS = {f"i{width}": width for width in range(1, 129)}
_FLOATS = lexer.FLOATS
_DIALECT_LEAVES = {"ppc_fp128", "void", "label", "metadata", "token", "x86_amx"}
_WITH_PARTS = {"struct", "array", "func", "target"}
_NO_ALIASES: dict[str, Type | None] = {}
_FULL_FORMS = {f"!llvm.{it}": it for it in ("ptr", *_WITH_PARTS, *_DIALECT_LEAVES)}


class _ForeignTypeError(Exception):
    """A type that MLIR has and LLVM lacks. It is no fault of the text, and may be passed over."""


def read_type(context: Context, text: str | bytes) -> Type:
    """Reads a text that is one type."""
    return transact(context, TypeReader(scan(decode(text)), _NO_ALIASES).read_whole_text)


class TypeReader(NestedReader):
    """Reads types at a scanner's place. An alias that is None stands for a type that LLVM lacks.

    Inside a dialect type, `!llvm.ptr` may be written `ptr`. A builtin type has only one form.
    """

    def __init__(self, scanner: Scanner, aliases: Mapping[str, Type | None]) -> None:
        self.scanner = scanner
        # Where each identified struct first appears.
        self.first_met_at: dict[str, int] = {}
        self.enclosing: set[str] = set()
        self.short_form_allowed = False
        self._aliases = aliases

    def use(self, transaction: StructTransaction) -> None:
        self.transaction = transaction
        self.context = transaction.context

    def read_whole_text(self, transaction: StructTransaction) -> Type:
        self.use(transaction)
        try:
            found: Type = self.read_value()
        except _ForeignTypeError as foreign:
            raise self.scanner.error(str(foreign)) from None
        self.scanner.expect_end("after the type")
        return found

    def read_or_pass(self, short_form_allowed: bool = False) -> Type | None:
        """Returns None at a type that LLVM lacks, unless a named struct would be lost."""
        self.short_form_allowed = short_form_allowed
        try:
            found: Type = self.read_value()
        except _ForeignTypeError as foreign:
            if self.enclosing:
                raise self.scanner.error(str(foreign)) from None
            return None
        return found

    def begin(self) -> Any:
        scanner = self.scanner
        token = scanner.token
        short_form_allowed, self.short_form_allowed = self.short_form_allowed, True
        if len(token) > 1 and token[0] == "!":
            # After `!llvm.name`, a body may not be set off by a space.
            text, end = scanner.text, scanner.end
            is_before_bracket = end < len(text) and text[end] == "<"
            keyword = _FULL_FORMS.get(token)
            if keyword is not None:
                return self._dialect_type(keyword, is_before_bracket)
            if token.startswith("!llvm."):
                raise self._not_a_type()
            if token == "!llvm" and is_before_bracket:
                return _Wrapped(self.context, scanner, ">")
            return self._alias()
        width = _WIDTHS.get(token)
        if width is not None:
            scanner.advance()
            return self.context.integer(width)
        if token in _FLOATS:
            return keyword_types(self.context)[_FLOATS[scanner.advance()]]
        if len(token) > 1 and token[0] == "i" and token[1:].isdigit() and token[1:].strip("0"):
            width = scanner.take_integer(token[1:], 10, "an integer's width", 1, checks.MAX_WIDTH)
            return self.context.integer(width)
        if token == "vector":
            self.short_form_allowed = False
            return _Vector(self.context, scanner, ">")
        if short_form_allowed:
            return self._dialect_type(token, True)
        raise self._not_a_type()

    def _dialect_type(self, keyword: str, may_have_body: bool) -> Any:
        scanner, context = self.scanner, self.context
        if keyword == "ptr":
            scanner.advance()
            if not (may_have_body and scanner.accept("<")):
                return context.ptr
            space = scanner.take_unsigned("an address space", 0, checks.MAX_ADDRESS_SPACE)
            scanner.expect(">", "after the address space")
            return context.pointer(address_space=space)
        if keyword not in _WITH_PARTS:
            if keyword not in _DIALECT_LEAVES:
                raise self._not_a_type()
            scanner.advance()
            return keyword_types(context)[keyword]
        start = scanner.start
        scanner.advance()
        if not may_have_body:
            raise scanner.unexpected(f"'<' directly after !llvm.{keyword}")
        if not scanner.accept("<"):
            raise scanner.unexpected(f"'<' after {keyword}")
        if keyword == "struct":
            is_named = len(scanner.token) > 0 and scanner.token[0] == '"'
            if is_named:
                return self._identified(start)
            return self._ready(_Literal.__new__(_Literal), ")")
        if keyword == "array":
            return self._ready(Array.__new__(Array), ">")
        if keyword == "func":
            return self._ready(_Function.__new__(_Function), ")")
        return Target(context, scanner, ">", start)

    def _ready(self, construct: TypeConstruct, closer: str) -> Any:
        construct.set_up(self.context, self.scanner, closer)
        return construct

    def _alias(self) -> Type:
        scanner = self.scanner
        aliased = self._aliases.get(scanner.token)
        if aliased is not None:
            scanner.advance()
            return aliased
        if scanner.token in self._aliases or "." in scanner.token or scanner.peek() == "<":
            raise _foreign(scanner.describe())
        raise scanner.error(f"the alias {scanner.describe()} is not defined before this")

    def _not_a_type(self) -> Exception:
        if _BUILTIN.fullmatch(self.scanner.token):
            return _foreign(self.scanner.describe())
        return self.scanner.unexpected("a type")

    def _identified(self, start: int) -> Any:
        scanner, transaction = self.scanner, self.transaction
        name = scanner.take_string("the name")
        first = self.first_met_at.setdefault(name, start)
        known = transaction.find(name)
        struct = transaction.identified(name) if known is None else known
        if scanner.accept(">"):
            if name not in self.enclosing:
                raise scanner.error_at(
                    start,
                    f"{_show(name)} has no body here, which it may lack only inside itself; "
                    "write the body, or opaque",
                )
            return struct
        scanner.expect(",", "or '>' after the name")
        if not scanner.accept("opaque"):
            body = self._ready(_NamedBody.__new__(_NamedBody), ")")
            body.reader, body.struct, body.name, body.start = self, struct, name, start
            return body
        scanner.expect(">", "after opaque")
        if known is None:
            transaction.mark_opaque(struct)
        elif not struct.is_opaque:
            message = f"{_show(name)} has a body, so it cannot be opaque"
            raise lexer.conflict(scanner, first, start, message)
        return struct


class _Body(Fields):
    def open_body(self) -> Any:
        self.packed = self.scanner.accept("packed")
        self.scanner.expect("(", "before the fields")
        return self.open_fields()


class _Literal(_Body):
    def open(self) -> Any:
        if self.scanner.token == "opaque":
            raise self.scanner.error("only a struct with a name can be opaque")
        return self.open_body()

    def finish(self) -> Any:
        self.scanner.expect(">", "at the end of the struct")
        return literal_of(self.context, self.parts, self.packed)


class _NamedBody(_Body):
    reader: TypeReader
    struct: StructType
    name: str
    start: int

    def open(self) -> Any:
        if self.name in self.reader.enclosing:
            message = f"this lies inside {_show(self.name)} itself, so write it with no body"
            raise self.scanner.error_at(self.start, message)
        self.reader.enclosing.add(self.name)
        return self.open_body()

    def finish(self) -> Any:
        self.scanner.expect(">", "at the end of the struct")
        self.reader.enclosing.remove(self.name)
        try:
            self.reader.transaction.set_body(self.struct, self.parts, self.packed)
        except RedefinitionError as error:
            first = self.reader.first_met_at[self.name]
            raise lexer.conflict(self.scanner, first, self.start, str(error)) from None
        return self.struct


class _Wrapped(TypeConstruct):
    """`!llvm<ptr>`, which is `!llvm.ptr`."""

    def open(self) -> Any:
        scanner = self.scanner
        scanner.advance()
        scanner.advance()
        is_keyword = scanner.token[:1].isalpha() and scanner.token[0] not in "ib"
        if not is_keyword or scanner.token == "vector" or scanner.token in _FLOATS:
            raise scanner.unexpected("the keyword of an LLVM dialect type")
        return self

    def take(self, part: Any) -> Any:
        self.scanner.expect(self.closer, "after the type")
        return part


class _Vector(Vector):
    def open(self) -> Any:
        scanner = self.scanner
        scanner.advance()
        scanner.expect("<", "after vector")
        self.scalable = scanner.accept("[")
        if not scanner.at_unsigned():
            raise _foreign("a vector with no count")
        # `0x4` is two dimensions, not a hexadecimal number, and `xi32` is two tokens.
        digits = "0" if scanner.token.startswith("0x") else scanner.token
        self.count = scanner.take_integer(
            digits, 10, "a vector's count", 1, checks.MAX_VECTOR_COUNT
        )
        if self.scalable:
            scanner.expect("]", "after the scalable count")
        if not scanner.token.startswith("x"):
            raise scanner.unexpected("'x' after the count")
        scanner.seek(scanner.start + 1)
        if scanner.token == "[" or scanner.at_unsigned():
            raise _foreign("a vector of several dimensions")
        return self.ask_for_part()

    def take(self, part: Any) -> Any:
        check_role(self.scanner, part, roles.VECTOR_ELEMENT, self.part_start, 0)
        if isinstance(part, TargetType):
            raise self.scanner.error_at(self.part_start, "MLIR has no vectors of target types")
        return Vector.take(self, part)


class _Function(Parameters):
    """`R (T, U)>`. The first part is the result."""

    def open(self) -> Any:
        self._result: Any = None
        return self.ask_for_part()

    def take(self, part: Any) -> Any:
        if self._result is not None:
            return Parameters.take(self, part)
        self._result = check_role(self.scanner, part, roles.RESULT, self.part_start, 0)
        self.scanner.expect("(", "before the parameters")
        return self.open_parameters()

    def finish(self, variadic: bool) -> Any:
        self.scanner.expect(">", "at the end of the function")
        return self.context.function(self._result, self.parts, variadic=variadic)


def _foreign(what: str) -> Exception:
    return _ForeignTypeError(f"LLVM IR has no type like {what}")


def _show(name: str) -> str:
    return f"struct<{quote(name[:200])}>"
