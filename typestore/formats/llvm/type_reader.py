"""The grammar of one LLVM type."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from typestore.core import checks, roles
from typestore.core.context import Context
from typestore.core.types import PointerType, Type
from typestore.formats.llvm import lexer
from typestore.formats.scanner import Nested, Scanner, drive, read_nested
from typestore.formats.shared_grammar import (
    array_inside,
    parameters,
    struct_fields,
    target_parameters,
)

DEFAULT_ADDRESS_SPACES = {"A": 0, "G": 0, "P": 0}


class TypeReader:
    """Reads types at a scanner's place. `resolve` gives the type for a name at an offset."""

    def __init__(
        self,
        context: Context,
        scanner: Scanner,
        resolve: Callable[[str, int], Type],
        opaque_pointers: bool,
        address_spaces: Mapping[str, int],
    ) -> None:
        self._context = context
        self._scanner = scanner
        self._resolve = resolve
        self._opaque_pointers = opaque_pointers
        self._address_spaces = address_spaces
        self._leaves: dict[str, Type] = {**context._floats, **context._specials}

    def read(self) -> Type:
        found: Type = read_nested(self._scanner, self._begin, self._suffix)
        return found

    def at_body(self) -> bool:
        scanner = self._scanner
        return scanner.token == "{" or (scanner.token == "<" and scanner.peek() == "{")

    def read_body(self) -> tuple[list[Type], bool]:
        """The fields of `{ ... }` or `<{ ... }>`, and whether they are packed."""
        return drive(self._body(), self.read)

    def read_vector(self) -> Type:
        """A vector, with no suffix."""
        return drive(self._vector(), self.read)

    def _begin(self) -> Type | Nested[Type]:
        scanner = self._scanner
        token = scanner.token
        leaf = self._leaves.get(token)
        if leaf is not None:
            scanner.advance()
            return leaf
        if token == "ptr":
            return self._opaque_pointer()
        if lexer.has_sigil(token, "%"):
            start = scanner.start
            return self._resolve(lexer.take_name(scanner), start)
        if token == "[":
            scanner.advance()
            return array_inside(self._context, scanner, lexer, "]")
        if token == "{" or token == "<":
            return self._literal() if self.at_body() else self._vector()
        if token == "target":
            return self._target()
        if token[:1] == "i" and token[1:].isdigit():
            width = scanner.take_integer(token[1:], 10, "an integer's width", 1, checks.MAX_WIDTH)
            leaf = self._leaves[token] = self._context.integer(width)
            return leaf
        raise scanner.unexpected("a type")

    def _suffix(self, left: Type) -> Type | Nested[Type] | None:
        scanner = self._scanner
        if scanner.token == "(":
            return self._function(left)
        if scanner.token != "*" and scanner.token != "addrspace":
            return None
        # An alias of `ptr`, or an erased pointer, may take a star. It leaves nothing to point at.
        erased = isinstance(left, PointerType) and left.pointee is None
        if not erased:
            scanner.check_role(left, roles.POINTEE, scanner.start, 0)
        space = self._address_space()
        scanner.expect("*", "after the address space")
        pointee = None if erased or self._opaque_pointers else left
        return self._context.pointer(pointee, address_space=space)

    def _opaque_pointer(self) -> Type:
        scanner = self._scanner
        scanner.advance()
        space = self._address_space()
        if scanner.token == "*" or scanner.token == "addrspace":
            raise scanner.error("nothing points at ptr; write plain ptr")
        return self._context.pointer(address_space=space) if space else self._context.ptr

    def _address_space(self) -> int:
        scanner = self._scanner
        if not scanner.accept("addrspace"):
            return 0
        scanner.expect("(", "after addrspace")
        if lexer.is_string(scanner.token):
            start, shown = scanner.start, scanner.describe()
            space = self._address_spaces.get(lexer.take_string(scanner, "a name"))
            if space is None or space > checks.MAX_ADDRESS_SPACE:
                raise scanner.error_at(start, f"the data layout names no address space {shown}")
        else:
            space = lexer.take_unsigned(scanner, "an address space", 0, checks.MAX_ADDRESS_SPACE)
        scanner.expect(")", "after the address space")
        return space

    def _body(self) -> Nested[tuple[list[Type], bool]]:
        scanner = self._scanner
        packed = scanner.accept("<")
        scanner.advance()
        fields = yield from struct_fields(scanner, "}")
        if packed:
            scanner.expect(">", "at the end of a packed struct")
        return fields, packed

    def _literal(self) -> Nested[Type]:
        fields, packed = yield from self._body()
        return self._context.literal(fields, packed=packed)

    def _vector(self) -> Nested[Type]:
        scanner = self._scanner
        scanner.advance()
        scalable = scanner.accept("vscale")
        if scalable:
            scanner.expect("x", "after vscale")
        count = lexer.take_unsigned(scanner, "a vector's count", 1, checks.MAX_VECTOR_COUNT)
        scanner.expect("x", "after the count")
        start = scanner.start
        element = scanner.check_role((yield), roles.VECTOR_ELEMENT, start, 0)
        scanner.expect(">", "at the end of the vector")
        return self._context.vector(element, count, scalable=scalable)

    def _function(self, result: Type) -> Nested[Type]:
        scanner = self._scanner
        scanner.check_role(result, roles.RESULT, scanner.start, 0)
        scanner.advance()
        params, variadic = yield from parameters(scanner)
        return self._context.function(result, params, variadic=variadic)

    def _target(self) -> Nested[Type]:
        scanner = self._scanner
        start = scanner.start
        scanner.advance()
        scanner.expect("(", "after target")
        return target_parameters(self._context, scanner, lexer, start, ")")
