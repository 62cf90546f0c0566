"""What LLVM IR and MLIR spell alike: the insides of structs, sequences, functions and targets."""

from __future__ import annotations

from typestore.engine.storage import roles_of
from typestore.errors import InvalidTypeError
from typestore.formats.nesting import Construct
from typestore.formats.scanner import Scanner
from typestore.types.checks import MAX_ARRAY_COUNT, MAX_INT_PARAM, refusal
from typestore.types.context import Context
from typestore.types.roles import ARRAY_ELEMENT, FIELD, PARAMETER, VECTOR_ELEMENT
from typestore.types.types import Type


def check_role(scanner: Scanner, child: Type, role: int, start: int, position: int) -> Type:
    """Returns the type that was read at `start`, if it may stand there."""
    if not roles_of(child) & role:
        raise scanner.error_at(start, str(refusal(child.context, child, role, position)))
    return child


class TypeConstruct(Construct):
    """A type with parts. `closer` is the bracket that ends them."""

    def __init__(self, context: Context, scanner: Scanner, closer: str) -> None:
        self.set_up(context, scanner, closer)

    def set_up(self, context: Context, scanner: Scanner, closer: str) -> None:
        """Compiled code can call this directly after `__new__`, which takes half as long."""
        self.context = context
        self.scanner = scanner
        self.closer = closer
        self.parts: list[Type] = []
        self.part_start = 0

    def ask_for_part(self) -> Construct:
        self.part_start = self.scanner.start
        return self

    def add_part(self, part: Type, role: int) -> None:
        self.parts.append(check_role(self.scanner, part, role, self.part_start, len(self.parts)))


class Fields(TypeConstruct):
    """`T, U` and the closer. A subclass reads what surrounds them."""

    packed: bool

    def open_fields(self) -> object:
        return self._close() if self.scanner.token == self.closer else self.ask_for_part()

    def take(self, part: Type) -> object:
        self.add_part(part, FIELD)
        return self.ask_for_part() if self.scanner.accept(",") else self._close()

    def finish(self) -> object:
        raise NotImplementedError

    def _close(self) -> object:
        self.scanner.expect(self.closer, "or ',' after a field")
        return self.finish()


class Array(TypeConstruct):
    """`4 x T` and the closer."""

    def open(self) -> object:
        self._count = self.scanner.take_unsigned("an array's count", 0, MAX_ARRAY_COUNT)
        self.scanner.expect("x", "after the count")
        return self.ask_for_part()

    def take(self, part: Type) -> object:
        check_role(self.scanner, part, ARRAY_ELEMENT, self.part_start, 0)
        self.scanner.expect(self.closer, "at the end of the array")
        return self.context.array(part, self._count)


class Vector(TypeConstruct):
    """The element and the closer. A subclass reads the count."""

    count: int
    scalable: bool

    def take(self, part: Type) -> object:
        check_role(self.scanner, part, VECTOR_ELEMENT, self.part_start, 0)
        self.scanner.expect(self.closer, "at the end of the vector")
        return self.context.vector(part, self.count, scalable=self.scalable)


class Parameters(TypeConstruct):
    """`T, U, ...)`. A subclass reads the function's result."""

    def open_parameters(self) -> object:
        return self._close() if self.scanner.token == ")" else self._next_parameter()

    def take(self, part: Type) -> object:
        self.add_part(part, PARAMETER)
        return self._next_parameter() if self.scanner.accept(",") else self._close()

    def finish(self, variadic: bool) -> object:
        raise NotImplementedError

    def _next_parameter(self) -> object:
        if not self.scanner.accept("..."):
            return self.ask_for_part()
        self.scanner.expect(")", "after '...'")
        return self.finish(True)

    def _close(self) -> object:
        self.scanner.expect(")", "or ',' after a parameter")
        return self.finish(False)


class Target(TypeConstruct):
    """`"name", T, 1` and the closer, for the target type that began at `start`."""

    def __init__(self, context: Context, scanner: Scanner, closer: str, start: int) -> None:
        TypeConstruct.__init__(self, context, scanner, closer)
        self._start = start

    def open(self) -> object:
        self._name = self.scanner.take_string("the target type's name")
        return self._next_parameter()

    def take(self, part: Type) -> object:
        self.parts.append(part)
        return self._next_parameter()

    def _next_parameter(self) -> object:
        scanner = self.scanner
        integers: list[int] = []
        while scanner.accept(","):
            if not (integers or scanner.at_unsigned()):
                return self
            integers.append(scanner.take_unsigned("an integer parameter", 0, MAX_INT_PARAM))
        scanner.expect(self.closer, "or ',' after a parameter")
        try:
            return self.context.target(self._name, self.parts, integers)
        except InvalidTypeError as error:
            raise scanner.error_at(self._start, str(error)) from None
