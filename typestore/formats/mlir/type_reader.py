"""The grammar of one type of MLIR's LLVM dialect."""

from __future__ import annotations

import re
from collections.abc import Mapping

from typestore.core import checks, roles
from typestore.core.spelling import quote
from typestore.core.structs import StructType
from typestore.core.transaction import Transaction
from typestore.core.types import TargetType, Type
from typestore.errors import RedefinitionError
from typestore.formats.mlir import lexer
from typestore.formats.scanner import Nested, Scanner, read_nested
from typestore.formats.shared_grammar import (
    array_inside,
    parameters,
    struct_fields,
    target_parameters,
)

_BUILTIN = re.compile(r"index|none|complex|tensor|memref|tuple|[su]i\d+|i0+|tf32|f\d+E\w+")
_WIDTHS = {f"i{width}": width for width in range(1, 129)}
_DIMENSION = re.compile(r"\d+", re.ASCII)


class _ForeignTypeError(Exception):
    """A type that MLIR has and LLVM lacks. It is no fault of the text, and may be passed over."""


class TypeReader:
    """Reads types at a scanner's place. An alias that is None stands for a type that LLVM lacks.

    Inside a dialect type, `!llvm.ptr` may be written `ptr`. A builtin type has only one form.
    """

    def __init__(
        self, transaction: Transaction, scanner: Scanner, aliases: Mapping[str, Type | None]
    ) -> None:
        self.structs: dict[str, StructType] = {}
        self._transaction = transaction
        self._context = transaction.context
        self._scanner = scanner
        self._aliases = aliases
        self._first_met_at: dict[str, int] = {}
        self._enclosing: set[str] = set()
        self._short_form_allowed = False

    def read(self) -> Type:
        try:
            return self._read(False)
        except _ForeignTypeError as foreign:
            raise self._scanner.error(str(foreign)) from None

    def read_or_pass(self, short_form_allowed: bool = False) -> Type | None:
        """As `read`, but stops at a type that LLVM lacks, unless a named struct would be lost."""
        try:
            return self._read(short_form_allowed)
        except _ForeignTypeError as foreign:
            if self._enclosing:
                raise self._scanner.error(str(foreign)) from None
        return None

    def _read(self, short_form_allowed: bool) -> Type:
        self._short_form_allowed = short_form_allowed
        found: Type = read_nested(self._scanner, self._begin)
        return found

    def _begin(self) -> Type | Nested[Type]:
        scanner = self._scanner
        token = scanner.token
        short_form_allowed, self._short_form_allowed = self._short_form_allowed, True
        if token in _WIDTHS:
            return self._context.integer(_WIDTHS[scanner.advance()])
        if token.startswith("i") and token[1:].isdigit() and token[1:].strip("0"):
            width = scanner.take_integer(token[1:], 10, "an integer's width", 1, checks.MAX_WIDTH)
            return self._context.integer(width)
        if token in lexer.FLOATS:
            return self._context._floats[lexer.FLOATS[scanner.advance()]]
        if token == "vector":
            return self._vector()
        if token.startswith("!llvm."):
            return self._dialect_type(token[6:], self._is_before_bracket())
        if token == "!llvm" and self._is_before_bracket():
            return self._wrapped()
        if token.startswith("!") and len(token) > 1:
            return self._alias()
        if short_form_allowed:
            return self._dialect_type(token, True)
        raise self._not_a_type()

    def _is_before_bracket(self) -> bool:
        """After `!llvm.name`, a body may not be set off by a space."""
        return self._scanner.text.startswith("<", self._scanner.end)

    def _dialect_type(self, keyword: str, may_have_body: bool) -> Type | Nested[Type]:
        scanner, context = self._scanner, self._context
        if keyword == "ptr":
            scanner.advance()
            if not (may_have_body and scanner.accept("<")):
                return context.ptr
            space = lexer.take_unsigned(scanner, "an address space", 0, checks.MAX_ADDRESS_SPACE)
            scanner.expect(">", "after the address space")
            return context.pointer(address_space=space)
        if keyword in context._specials or keyword == "ppc_fp128":
            scanner.advance()
            return context._specials.get(keyword, context.ppc_f128)
        if keyword not in ("struct", "array", "func", "target"):
            raise self._not_a_type()
        start = scanner.start
        scanner.advance()
        if not may_have_body:
            raise scanner.unexpected(f"'<' directly after !llvm.{keyword}")
        scanner.expect("<", f"after {keyword}")
        if keyword == "struct":
            return self._struct(start)
        if keyword == "array":
            return array_inside(self._context, scanner, lexer, ">")
        if keyword == "func":
            return self._function()
        return target_parameters(self._context, scanner, lexer, start, ">")

    def _wrapped(self) -> Nested[Type]:
        """`!llvm<ptr>`, which is `!llvm.ptr`."""
        scanner = self._scanner
        scanner.advance()
        scanner.advance()
        is_keyword = scanner.token[:1].isalpha() and scanner.token[0] not in "ib"
        if not is_keyword or scanner.token == "vector" or scanner.token in lexer.FLOATS:
            raise scanner.unexpected("the keyword of an LLVM dialect type")
        inner: Type = yield
        scanner.expect(">", "after the type")
        return inner

    def _alias(self) -> Type:
        scanner = self._scanner
        aliased = self._aliases.get(scanner.token)
        if aliased is not None:
            scanner.advance()
            return aliased
        if scanner.token in self._aliases or "." in scanner.token or scanner.peek() == "<":
            raise self._foreign()
        raise scanner.error(f"the alias {scanner.describe()} is not defined before this")

    def _not_a_type(self) -> Exception:
        if _BUILTIN.fullmatch(self._scanner.token):
            return self._foreign()
        return self._scanner.unexpected("a type")

    def _foreign(self, what: str = "") -> Exception:
        return _ForeignTypeError(f"LLVM IR has no type like {what or self._scanner.describe()}")

    def _struct(self, start: int) -> Type | Nested[Type]:
        scanner = self._scanner
        if scanner.token[:1] != '"':
            return self._literal()
        name = lexer.take_string(scanner, "the name")
        first = self._first_met_at.setdefault(name, start)
        is_new = self._transaction.find(name) is None
        struct = self.structs[name] = self._transaction.identified(name)
        if scanner.accept(">"):
            if name not in self._enclosing:
                raise scanner.error_at(
                    start,
                    f"{_show(name)} has no body here, which it may lack only inside itself; "
                    "write the body, or opaque",
                )
            return struct
        scanner.expect(",", "or '>' after the name")
        if not scanner.accept("opaque"):
            return self._identified(struct, name, start)
        scanner.expect(">", "after opaque")
        if is_new:
            self._transaction.mark_opaque(struct)
        elif not self._transaction.current(struct).is_opaque:
            message = f"{_show(name)} has a body, so it cannot be opaque"
            raise lexer.conflict(scanner, first, start, message)
        return struct

    def _identified(self, struct: StructType, name: str, start: int) -> Nested[Type]:
        if name in self._enclosing:
            raise self._scanner.error_at(
                start, f"this lies inside {_show(name)} itself, so write it with no body"
            )
        self._enclosing.add(name)
        fields, packed = yield from self._body()
        self._enclosing.remove(name)
        try:
            self._transaction.set_body(struct, fields, packed)
        except RedefinitionError as error:
            first = self._first_met_at[name]
            raise lexer.conflict(self._scanner, first, start, str(error)) from None
        return struct

    def _literal(self) -> Nested[Type]:
        if self._scanner.token == "opaque":
            raise self._scanner.error("only a struct with a name can be opaque")
        fields, packed = yield from self._body()
        return self._context.literal(fields, packed=packed)

    def _body(self) -> Nested[tuple[list[Type], bool]]:
        scanner = self._scanner
        packed = scanner.accept("packed")
        scanner.expect("(", "before the fields")
        fields = yield from struct_fields(scanner, ")")
        scanner.expect(">", "at the end of the struct")
        return fields, packed

    def _vector(self) -> Nested[Type]:
        scanner = self._scanner
        scanner.advance()
        scanner.expect("<", "after vector")
        scalable = scanner.accept("[")
        # `0x4` is two dimensions, not a hexadecimal number, and `xi32` is two tokens.
        digits = _DIMENSION.match(scanner.token)
        if digits is None:
            raise self._foreign("a vector with no count")
        scanner.end = scanner.start + digits.end()
        count = scanner.take_integer(digits[0], 10, "a vector's count", 1, checks.MAX_VECTOR_COUNT)
        if scalable:
            scanner.expect("]", "after the scalable count")
        if scanner.token[:1] != "x":
            raise scanner.unexpected("'x' after the count")
        scanner.seek(scanner.start + 1)
        if scanner.token == "[" or lexer.is_unsigned(scanner.token):
            raise self._foreign("a vector of several dimensions")
        start = scanner.start
        self._short_form_allowed = False
        element = scanner.check_role((yield), roles.VECTOR_ELEMENT, start, 0)
        if isinstance(element, TargetType):
            raise scanner.error_at(start, "MLIR has no vectors of target types")
        scanner.expect(">", "at the end of the vector")
        return self._context.vector(element, count, scalable=scalable)

    def _function(self) -> Nested[Type]:
        scanner = self._scanner
        start = scanner.start
        result = scanner.check_role((yield), roles.RESULT, start, 0)
        scanner.expect("(", "before the parameters")
        params, variadic = yield from parameters(scanner)
        scanner.expect(">", "at the end of the function")
        return self._context.function(result, params, variadic=variadic)


def _show(name: str) -> str:
    return f"struct<{quote(name[:200])}>"
