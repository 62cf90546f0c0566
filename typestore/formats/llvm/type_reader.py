"""The grammar of one LLVM type."""

from __future__ import annotations

from collections.abc import Mapping

from typestore.formats.llvm.lexer import LlvmScanner
from typestore.formats.nesting import Construct, NestedReader
from typestore.formats.shared_grammar import Array, Fields, Parameters, Target, Vector, check_role
from typestore.types import checks, roles
from typestore.types.context import Context
from typestore.types.primitives import keyword_types
from typestore.types.spelling import spell_name
from typestore.types.types import PointerType, Type

DEFAULT_ADDRESS_SPACES = {"A": 0, "G": 0, "P": 0}


def show_name(name: str) -> str:
    return spell_name(name[:200])


class TypeReader(NestedReader):
    """Reads types at a scanner's place."""

    def __init__(
        self,
        context: Context,
        scanner: LlvmScanner,
        aliases: dict[str, Type],
        opaque_pointers: bool,
        address_spaces: Mapping[str, int],
    ) -> None:
        self.context = context
        self.scanner = self.tokens = scanner
        self.aliases = aliases
        self.opaque_pointers = opaque_pointers
        self.address_spaces = address_spaces
        self._leaves: dict[str, Type] = {}
        self._ptr = context.ptr

    def resolve(self, name: str, start: int) -> Type:
        """The type for the name at this offset."""
        known = self.aliases.get(name) or self.context.structs.get(name)
        if known is None:
            raise self.scanner.error_at(start, f"the context has no struct {show_name(name)}")
        return known

    def at_body(self) -> bool:
        scanner = self.scanner
        return scanner.token == "{" or (scanner.token == "<" and scanner.peek() == "{")

    def begin(self) -> Type | Construct:
        scanner = self.tokens
        token = scanner.token
        if scanner.at_name("%"):
            start = scanner.start
            return self.resolve(scanner.take_name(), start)
        leaf = self._leaves.get(token)
        if leaf is not None:
            scanner.advance()
            return leaf
        if token == "ptr":
            return self._opaque_pointer()
        if scanner.accept("["):
            return Array(self.context, scanner, "]")
        if self.at_body():
            return _Literal(self.context, scanner, "}")
        if token == "<":
            return LlvmVector(self.context, scanner, ">")
        if token == "target":
            start = scanner.start
            scanner.advance()
            scanner.expect("(", "after target")
            return Target(self.context, scanner, ")", start)
        leaf = self._leaves[token] = self._new_leaf()
        return leaf

    def extend(self, value: Type) -> Type | Construct | None:
        scanner = self.scanner
        if scanner.token == "," or scanner.token == "}":
            return None
        if scanner.token == "(":
            function = _Function(self.context, scanner, ")")
            function.result = value
            return function
        if scanner.token != "*" and scanner.token != "addrspace":
            return None
        # An alias of `ptr`, or an erased pointer, may take a star. It leaves nothing to point at.
        erased = isinstance(value, PointerType) and value.pointee is None
        if not erased:
            check_role(scanner, value, roles.POINTEE, scanner.start, 0)
        space = self._address_space()
        scanner.expect("*", "after the address space")
        pointee = None if erased or self.opaque_pointers else value
        return self.context.pointer(pointee, address_space=space)

    def _new_leaf(self) -> Type:
        scanner = self.scanner
        token = scanner.token
        if token in keyword_types(self.context):
            return keyword_types(self.context)[scanner.advance()]
        if token[:1] != "i" or not token[1:].isdigit():
            raise scanner.unexpected("a type")
        width = scanner.take_integer(token[1:], 10, "an integer's width", 1, checks.MAX_WIDTH)
        return self.context.integer(width)

    def _opaque_pointer(self) -> Type:
        scanner = self.scanner
        scanner.advance()
        space = self._address_space()
        if scanner.token == "*" or scanner.token == "addrspace":
            raise scanner.error("nothing points at ptr; write plain ptr")
        return self.context.pointer(address_space=space) if space else self._ptr

    def _address_space(self) -> int:
        scanner = self.tokens
        if not scanner.accept("addrspace"):
            return 0
        scanner.expect("(", "after addrspace")
        if scanner.at_string():
            start, shown = scanner.start, scanner.describe()
            space = self.address_spaces.get(scanner.take_string("a name"))
            if space is None or space > checks.MAX_ADDRESS_SPACE:
                raise scanner.error_at(start, f"the data layout names no address space {shown}")
        else:
            space = scanner.take_unsigned("an address space", 0, checks.MAX_ADDRESS_SPACE)
        scanner.expect(")", "after the address space")
        return space


class Body(Fields):
    """`{ ... }` or `<{ ... }>`. Its value is the list of fields."""

    def open(self) -> object:
        self.packed = self.scanner.accept("<")
        self.scanner.advance()
        return self.open_fields()

    def finish(self) -> object:
        if self.packed:
            self.scanner.expect(">", "at the end of a packed struct")
        return self.parts


class _Literal(Body):
    def finish(self) -> Type:
        Body.finish(self)
        return self.context.literal(self.parts, packed=self.packed)


class LlvmVector(Vector):
    def open(self) -> object:
        scanner = self.scanner
        scanner.advance()
        self.scalable = scanner.accept("vscale")
        if self.scalable:
            scanner.expect("x", "after vscale")
        self.count = scanner.take_unsigned("a vector's count", 1, checks.MAX_VECTOR_COUNT)
        scanner.expect("x", "after the count")
        return self.ask_for_part()


class _Function(Parameters):
    result: Type

    def open(self) -> object:
        check_role(self.scanner, self.result, roles.RESULT, self.scanner.start, 0)
        self.scanner.advance()
        return self.open_parameters()

    def finish(self, variadic: bool) -> object:
        return self.context.function(self.result, self.parts, variadic=variadic)
