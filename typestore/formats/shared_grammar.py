"""What LLVM IR and MLIR spell alike: the insides of structs, arrays, functions and targets."""

from __future__ import annotations

from typing import Protocol

from typestore.core.checks import MAX_ARRAY_COUNT, MAX_INT_PARAM
from typestore.core.context import Context
from typestore.core.roles import ARRAY_ELEMENT, FIELD, PARAMETER
from typestore.core.types import Type
from typestore.errors import InvalidTypeError
from typestore.formats.scanner import Nested, Scanner


class Lexer(Protocol):
    """How one language writes strings and numbers."""

    def take_string(self, scanner: Scanner, what: str) -> str: ...
    def is_unsigned(self, token: str) -> bool: ...
    def take_unsigned(self, scanner: Scanner, what: str, lowest: int, highest: int) -> int: ...


def struct_fields(scanner: Scanner, closer: str) -> Nested[list[Type]]:
    """Reads `T, U` and the closer."""
    fields: list[Type] = []
    while scanner.accept(",") if fields else scanner.token != closer:
        start = scanner.start
        fields.append(scanner.check_role((yield), FIELD, start, len(fields)))
    scanner.expect(closer, "or ',' after a field")
    return fields


def array_inside(context: Context, scanner: Scanner, lexer: Lexer, closer: str) -> Nested[Type]:
    """Reads `4 x T` and the closer."""
    count = lexer.take_unsigned(scanner, "an array's count", 0, MAX_ARRAY_COUNT)
    scanner.expect("x", "after the count")
    start = scanner.start
    element = scanner.check_role((yield), ARRAY_ELEMENT, start, 0)
    scanner.expect(closer, "at the end of the array")
    return context.array(element, count)


def parameters(scanner: Scanner) -> Nested[tuple[list[Type], bool]]:
    """Reads `T, U, ...)`: a function's parameters, and whether it is variadic."""
    params: list[Type] = []
    while scanner.accept(",") if params else scanner.token != ")":
        if scanner.accept("..."):
            scanner.expect(")", "after '...'")
            return params, True
        start = scanner.start
        params.append(scanner.check_role((yield), PARAMETER, start, len(params)))
    scanner.expect(")", "or ',' after a parameter")
    return params, False


def target_parameters(
    context: Context, scanner: Scanner, lexer: Lexer, start: int, closer: str
) -> Nested[Type]:
    """Reads `"name", T, 1` and the closer, for the target type that began at `start`."""
    name = lexer.take_string(scanner, "the target type's name")
    types: list[Type] = []
    integers: list[int] = []
    while scanner.accept(","):
        if integers or lexer.is_unsigned(scanner.token):
            integers.append(lexer.take_unsigned(scanner, "an integer parameter", 0, MAX_INT_PARAM))
        else:
            types.append((yield))
    scanner.expect(closer, "or ',' after a parameter")
    try:
        return context.target(name, types, integers)
    except InvalidTypeError as error:
        raise scanner.error_at(start, str(error)) from None
