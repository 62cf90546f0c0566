"""The grammar of MLIR's debug attributes: a graph with no cycles, in MLIR's own terms."""

from __future__ import annotations

from collections.abc import Generator

from typestore.debuginfo.fields import Word
from typestore.debuginfo.mlir.schema import LISTS
from typestore.formats.mlir import lexer
from typestore.formats.nesting import Construct, NestedReader
from typestore.formats.scanner import Scanner

_PREFIX = "#llvm."
# Where only one attribute can stand, MLIR may leave its name out.
_IMPLIED = {
    "file": "di_file",
    "compileUnit": "di_compile_unit",
    "type": "di_subroutine_type",
    "var": "di_global_variable",
}


class DistinctId(int):
    """The number in `distinct[7]<>`."""


class Attribute:
    """`#llvm.NAME<parameter = value, ...>`. A value that is a list is a Python list."""

    __slots__ = ("alias", "name", "parameters", "start")

    def __init__(self, name: str, start: int) -> None:
        self.name = name
        self.start = start
        self.alias = ""
        self.parameters: dict[str, object] = {}

    def references(self) -> list[Attribute]:
        values = [it for v in self.parameters.values() for it in (v if type(v) is list else [v])]
        return [value for value in values if isinstance(value, Attribute)]

    def __str__(self) -> str:
        return self.alias[:60] or _PREFIX + self.name[:60]


class _Steps(Construct):
    """A construct that a generator reads. Each `yield` asks for a part, and receives it."""

    def __init__(self, steps: Generator[None, object, Attribute]) -> None:
        self._steps = steps

    def open(self) -> object:
        return self.take(None)

    def take(self, part: object) -> object:
        try:
            self._steps.send(part)
        except StopIteration as finished:
            return finished.value
        return self


class AttributeReader(NestedReader):
    """Finds every debug attribute of a text: `attributes`, each after those that it refers to."""

    def __init__(self, scanner: Scanner) -> None:
        self.attributes: list[Attribute] = []
        # Those that something other than a debug attribute uses.
        self.used_outside: list[Attribute] = []
        self.scanner = scanner
        self._aliases: dict[str, Attribute] = {}
        self._parameter = ""
        for _ in lexer.occurrences(scanner, "#"):
            if "." not in scanner.token and scanner.peek() == "=" and self._starts_a_line():
                self._alias()
            elif self._at_attribute():
                self.used_outside.append(self.read_value())
            else:
                scanner.advance()

    def _starts_a_line(self) -> bool:
        # In `llvm.intr.dbg.declare #variable = %0`, an alias is used and not defined.
        scanner = self.scanner
        return scanner.token not in self._aliases or scanner.text[scanner.start - 1] in "\r\n"

    def _at_attribute(self) -> bool:
        token = self.scanner.token
        return token in self._aliases or token.startswith(_PREFIX + "di_")

    def _alias(self) -> None:
        scanner = self.scanner
        if scanner.token in self._aliases:
            message = f"the alias {scanner.describe()} is already defined"
            earlier = self._aliases[scanner.token].start
            raise lexer.conflict(scanner, earlier, scanner.start, message)
        alias = scanner.advance()
        scanner.advance()
        if self._at_attribute():
            attribute = self._aliases[alias] = self.read_value()
            attribute.alias = attribute.alias or alias

    def begin(self) -> object:
        scanner = self.scanner
        token = scanner.token
        if token in self._aliases:
            return self._aliases[scanner.advance()]
        if token.startswith(_PREFIX):
            attribute = Attribute(token.removeprefix(_PREFIX), scanner.start)
            scanner.advance()
            return _Steps(self._body(attribute))
        if token == "<":
            name = _IMPLIED.get(self._parameter, "di_expression")
            return _Steps(self._body(Attribute(name, scanner.start)))
        if token[:1] == "#":
            raise scanner.error(f"{scanner.describe()} is no debug attribute defined before this")
        if token[:1] == '"':
            return scanner.take_string("a string")
        if token == "-" or scanner.at_unsigned():
            return self._integer()
        if scanner.accept("distinct"):
            scanner.expect("[", "after distinct")
            number = scanner.take_unsigned("an id", 0, 2**64 - 1)
            for expected in "]<>":
                if expected == ">":
                    scanner.accept("unit")
                scanner.expect(expected, "in distinct[0]<>")
            return DistinctId(number)
        if token in ("true", "false"):
            return scanner.advance() == "true"
        words = [self._word("a value")]
        while scanner.accept("|"):
            words.append(self._word("a flag"))
        return Word("|".join(words))

    def _word(self, expected: str) -> str:
        scanner = self.scanner
        if not (scanner.token.isascii() and scanner.token.isidentifier()):
            raise scanner.unexpected(expected)
        return scanner.advance()

    def _integer(self) -> int:
        scanner = self.scanner
        sign = -1 if scanner.accept("-") else 1
        value = sign * scanner.take_unsigned("a number", 0, 2**64 - 1)
        if scanner.accept(":"):
            self._word("the number's type")
        return value

    def _body(self, attribute: Attribute) -> Generator[None, object, Attribute]:
        scanner, parameters = self.scanner, attribute.parameters
        if attribute.name == "di_null_type":
            return attribute
        scanner.expect("<", f"after {attribute}")
        if attribute.name == "di_file":
            parameters["filename"] = scanner.take_string("the file's name")
            scanner.expect("in", "after the file's name")
            parameters["directory"] = scanner.take_string("the directory")
        elif attribute.name == "di_expression":
            self._expression(parameters)
        elif scanner.token != ">":
            yield from self._parameters(parameters)
        scanner.expect(">", f"at the end of {attribute}")
        self.attributes.append(attribute)
        return attribute

    def _expression(self, parameters: dict[str, object]) -> None:
        """`[DW_OP_plus_uconst(8), DW_OP_deref]`, which LLVM writes as one flat list."""
        scanner = self.scanner
        while scanner.token != ">":
            if scanner.token in ("[", "]", "(", ")", ","):
                scanner.advance()
            elif scanner.at_unsigned():
                parameters[str(len(parameters))] = self._integer()
            else:
                parameters[str(len(parameters))] = Word(self._word("an operation"))

    def _parameters(self, parameters: dict[str, object]) -> Generator[None, object, None]:
        scanner = self.scanner
        has_more = True
        while has_more:
            if scanner.token in parameters:
                raise scanner.error(f"the parameter {scanner.describe()} is given twice")
            name = self._word("the name of a parameter")
            scanner.expect("=", "after the name of the parameter")
            is_bracketed = name in LISTS and scanner.accept("[")
            items: list[object] = []
            # A list needs no brackets, so it ends where the next parameter's name stands.
            while not items or (has_more and name in LISTS and scanner.token[:1] == "#"):
                if is_bracketed and scanner.token == "]":
                    break
                self._parameter = name
                items.append((yield))
                has_more = scanner.accept(",")
            if is_bracketed:
                scanner.expect("]", "at the end of the list")
                has_more = scanner.accept(",")
            parameters[name] = items if name in LISTS else items[0]
