"""Stage 2: tokens to a syntax tree, by recursive descent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

from toy.lexer import CompileError, Token

_PRECEDENCE = {"||": 1, "&&": 2, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5, "as": 6}
_PRECEDENCE |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 3)


@dataclass(frozen=True, slots=True)
class Node:
    """`token` gives the place, and the name, number or operator. A part left out is a "none"."""

    kind: str
    token: Token
    parts: tuple[Node, ...] = ()


def parse(tokens: list[Token]) -> list[Node]:
    parser = _Parser(tokens)
    declarations = []
    try:
        while parser.next.kind != "end":
            declarations.append(parser.declaration())
    except RecursionError:
        raise CompileError(parser.next, "this is nested too deeply") from None
    return declarations


def integer(token: Token) -> int:
    if len(token.text) > 30 or int(token.text) >= 2**64:
        raise CompileError(token, "this number is too large")
    return int(token.text)


def _starts_of_type_arguments(tokens: list[Token]) -> set[Token]:
    """Each `<` whose `>` comes before `{` or `::`, as in `List<int> {`. No comparison does."""
    unclosed, found = [], set()
    for token, following in pairwise(tokens):
        if token.kind == "<":
            unclosed.append(token)
        elif token.kind == ">" and unclosed:
            start = unclosed.pop()
            if following.kind in ("{", "::"):
                found.add(start)
    return found


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens[::-1]
        self._starts_of_type_arguments = _starts_of_type_arguments(tokens)

    @property
    def next(self) -> Token:
        return self._tokens[-1]

    def _accept(self, *kinds: str) -> Token | None:
        return self._tokens.pop() if self.next.kind in kinds else None

    def _expect(self, kind: str, what: str = "") -> Token:
        if self.next.kind != kind:
            found = self.next.text if self.next.kind == "end" else ascii(self.next.text[:40])
            raise CompileError(self.next, f"expected {what or repr(kind)}, found {found}")
        return self._tokens.pop()

    def _list(self, item: Callable[[], Node], closer: str) -> tuple[Node, ...]:
        items = []
        while self.next.kind != closer:
            items.append(item())
            if not self._accept(","):
                break
        self._expect(closer, f"',' or {closer!r}")
        return tuple(items)

    def _in_angle_brackets(self, item: Callable[[], Node]) -> tuple[Node, ...]:
        """Nothing, if no `<` comes next."""
        if not self._accept("<"):
            return ()
        items = [item()]
        while self._accept(",") and self.next.kind not in (">", ">="):
            items.append(item())
        # In `let a: List<int>= b`, the lexer has joined two marks.
        if joined := self._accept(">="):
            self._tokens.append(replace(joined, kind="=", text="=", column=joined.column + 1))
        else:
            self._expect(">", "',' or '>'")
        return tuple(items)

    def _name(self, what: str = "a name") -> Node:
        return Node("name", self._expect("name", what))

    def _after(self, mark: str, item: Callable[[], Node]) -> Node:
        return item() if self._accept(mark) else Node("none", self.next)

    def _labelled(self, item: Callable[[], Node]) -> Node:
        name = self._expect("name", "a name")
        self._expect(":")
        return Node("labelled", name, (item(),))

    def _ended(self, node: Node) -> Node:
        self._expect(";")
        return node

    def declaration(self) -> Node:
        if self._accept("import"):
            return self._ended(Node("import", self._expect("string", "a file's name in quotes")))
        if self._accept("opaque"):
            self._expect("struct")
            name = self._expect("name", "a name")
            return self._ended(Node("opaque", name, (Node("parameters", name),)))
        if storage := self._accept("global", "thread_local"):
            typed = self._field()
            parts = (*typed.parts, self._after("=", self._expression))
            return self._ended(Node(storage.kind, typed.token, parts))
        if self._accept("fn"):
            name = self._expect("name", "a name")
            if names := self._in_angle_brackets(self._name):
                return Node("generic", name, (self._function("function", name), *names))
            return self._function("function", name)
        # These words are special only here, so they can still name variables.
        if self.next.text in ("kernel", "extern", "export"):
            kind = self._tokens.pop().text
            if kind == "extern" and (header := self._accept("string")):
                return self._ended(Node("header", header))
            self._expect("fn")
            name = self._expect("name", "a name")
            if self.next.kind == "<":
                raise CompileError(self.next, f"`{kind} fn` cannot be generic")
            return self._function(kind, name)
        if self._accept("enum"):
            kind = "enum"
        else:
            kind = "packed" if self._accept("packed") else "struct"
            self._expect("struct", "a declaration")
        name = self._expect("name", "a name")
        parameters = Node("parameters", name, self._in_angle_brackets(self._name))
        self._expect("{")
        if kind == "enum":
            variants = self._list(lambda: self._variant(self._field), "}")
        else:
            variants = (Node("variant", name, self._list(self._field, "}")),)
        return Node(kind, name, (parameters, *variants))

    def _field(self) -> Node:
        return self._labelled(self._type)

    def _variant(self, item: Callable[[], Node]) -> Node:
        """`None` or `Some(item)`: in a definition, an expression or a pattern."""
        name = self._expect("name", "a variant")
        return Node("variant", name, self._list(item, ")") if self._accept("(") else ())

    def _function(self, kind: str, token: Token) -> Node:
        self._expect("(")
        params = self._list(self._field, ")")
        result = self._after("->", self._type)
        body = self._ended(Node("none", token)) if kind == "extern" else self._block()
        return Node(kind, token, (result, body, *params))

    def _type(self) -> Node:
        token = self.next
        if self._accept("*", "&"):
            return Node(token.kind, token, (self._type(),))
        if self._accept("("):
            return Node("tuple", token, self._list(self._type, ")"))
        if self._accept("["):
            if self._accept("]"):
                return Node("slice", token, (self._type(),))
            count = self._expect("int", "the array's length")
            self._expect("]")
            return Node("array", count, (self._type(),))
        if self._accept("fn"):
            self._expect("(")
            params = self._list(self._type, ")")
            return Node("closure", token, (self._after("->", self._type), *params))
        return Node("name", self._expect("name", "a type"), self._in_angle_brackets(self._type))

    def _block(self) -> Node:
        token, statements = self._expect("{"), []
        while not self._accept("}"):
            statements.append(self._statement())
        return Node("block", token, tuple(statements))

    def _statement(self) -> Node:
        token = self.next
        if self._accept("let"):
            name = self._expect("name", "a name")
            parts = (self._after(":", self._type), self._after("=", self._expression))
            return self._ended(Node("let", name, parts))
        if self._accept("if", "while", "match"):
            self._expect("(")
            condition = self._expression()
            self._expect(")")
            if token.kind == "match":
                return Node("match", token, (condition, *self._arms()))
            body = self._block()
            if token.kind == "while":
                return Node("while", token, (condition, body))
            return Node("if", token, (condition, body, self._after("else", self._statement)))
        if token.kind == "{":
            return self._block()
        if self._accept("break", "continue"):
            return self._ended(Node(token.kind, token))
        if self._accept("return"):
            values = () if self.next.kind == ";" else (self._expression(),)
            return self._ended(Node("return", token, values))
        if self._accept("print"):
            self._expect("(")
            return self._ended(Node("print", token, self._list(self._expression, ")")))
        target = self._expression()
        if equals := self._accept("="):
            return self._ended(Node("assign", equals, (target, self._expression())))
        return self._ended(target)

    def _arms(self) -> list[Node]:
        self._expect("{")
        arms = []
        while not self._accept("}"):
            pattern = self._variant(self._name)
            self._expect("=>")
            arms.append(Node("arm", pattern.token, (pattern, self._statement())))
        return arms

    def _expression(self) -> Node:
        condition = self._binary(1)
        if not (mark := self._accept("?")):
            return condition
        if_true = self._expression()
        self._expect(":")
        return Node("choice", mark, (condition, if_true, self._expression()))

    def _expression_unless(self, mark: str) -> Node:
        return Node("none", self.next) if self.next.kind == mark else self._expression()

    def _binary(self, lowest: int) -> Node:
        left = self._unary()
        while (precedence := _PRECEDENCE.get(self.next.kind, 0)) >= lowest:
            operator = self._tokens.pop()
            if operator.kind == "as":
                # Nothing can be cast to a struct, so the `<` of `x as int < 3` compares.
                to = self._name() if self.next.kind == "name" else self._type()
                left = Node("cast", operator, (left, to))
            else:
                kind = "logical" if operator.kind in ("&&", "||") else "binary"
                left = Node(kind, operator, (left, self._binary(precedence + 1)))
        return left

    def _unary(self) -> Node:
        if operator := self._accept("-", "!", "*", "&", "new"):
            return Node(operator.kind, operator, (self._unary(),))
        node = self._primary()
        while mark := self._accept("(", "[", "."):
            if mark.kind == "(":
                node = Node("call", node.token, (node, *self._list(self._expression, ")")))
            elif mark.kind == "[":
                parts = [node, self._expression_unless(":")]
                if self._accept(":"):
                    parts.append(self._expression_unless("]"))
                node = Node("index" if len(parts) == 2 else "slice", mark, tuple(parts))
                self._expect("]")
            else:
                name = self._accept("int") or self._expect("name", "a field")
                node = Node("field", name, (node,))
        return node

    def _primary(self) -> Node:
        token = self.next
        if self._accept("int", "float", "string", "true", "false", "null"):
            return Node(token.kind, token)
        if self._accept("("):
            items = self._list(self._expression, ")")
            return items[0] if len(items) == 1 else Node("tuple", token, items)
        if self._accept("["):
            return Node("array", token, self._list(self._expression, "]"))
        if self._accept("fn"):
            return self._function("closure", token)
        if self._accept("sizeof"):
            self._expect("(")
            node = Node("sizeof", token, (self._type(),))
            self._expect(")")
            return node
        self._expect("name", "an expression")
        is_generic = self.next in self._starts_of_type_arguments
        if is_generic or self.next.kind in ("{", "::"):
            named = Node("name", token, self._in_angle_brackets(self._type))
            if self._accept("::"):
                return Node("enum", token, (named, self._variant(self._expression)))
            self._expect("{")
            fields = self._list(lambda: self._labelled(self._expression), "}")
            return Node("struct", token, (named, *fields))
        return Node("name", token)
