"""Stage 5: infers type arguments, and gives a generic function one instance for each list of them.

A *pattern* is a type as a definition spells it, such as `[]T`. An instance's body is checked and
emitted with its arguments in place, so no value's type ever holds a parameter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import typestore as ts
from toy.definitions import Namespace, function_type, resolve_signature
from toy.lexer import CompileError, Token
from toy.parser import Node
from toy.slices import SliceEmitter
from toy.ssa import Function, Generic, Use, Value
from toy.toy_types import (
    MAX_INSTANCE_NAME,
    Closure,
    Instance,
    Template,
    closure_type,
    parameters_in,
    pointer,
    show,
)
from typestore import c, data

# The order in which arguments are looked at. All but the first are constants that adapt to a type.
_TYPED, _FLOAT, _INTEGER, _UNTYPED = range(4)


class GenericEmitter(SliceEmitter):
    def argument(self, node: Node, pattern: ts.Type) -> Value:
        """The emitter of expressions provides this. The pattern may still hold parameters."""
        raise NotImplementedError

    def infer(
        self,
        template: Template,
        given: Sequence[tuple[Node, ts.Type]],
        place: Token,
        result: ts.Type | None = None,
        hint: ts.Type | None = None,
    ) -> tuple[Instance, list[Value]]:
        """The instance under which each node has its pattern's type, and the nodes' values.

        The typed arguments decide first, then the `hint` for the `result`, and then the constants.
        """
        mapping: dict[ts.Type, ts.Type] = {}
        values: dict[int, Value] = {}
        ranks = [self._rank(node) for node, _ in given]
        for rank in (_TYPED, _FLOAT, _INTEGER, _UNTYPED):
            if rank == _FLOAT and result and hint:
                with suppress(ts.UnificationError):
                    mapping = ts.unify(result, hint, template.variables.__contains__, mapping)
            for at in [at for at, it in enumerate(ranks) if it == rank]:
                node, pattern = given[at][0], ts.substitute(given[at][1], mapping)
                value = self.argument(node, pattern)
                if parameters_in(pattern):
                    mapping = self._matched(template, pattern, value, mapping, node.token)
                values[at] = self.convert(value, ts.substitute(pattern, mapping), node.token)
        for variable in template.variables:
            if variable not in mapping:
                advice = "give the result a type, with `let`"
                if template.keyword != "fn":
                    advice = f"give one type for each parameter of {template}"
                raise CompileError(place, f"cannot infer {variable}; {advice}")
        args = tuple([mapping[it] for it in template.variables])
        return Instance(self.ctx, template, args), [values[at] for at in range(len(given))]

    def _matched(
        self,
        template: Template,
        pattern: ts.Type,
        value: Value,
        mapping: dict[ts.Type, ts.Type],
        place: Token,
    ) -> dict[ts.Type, ts.Type]:
        found = value.type
        self.pointer_to(found, place)
        if isinstance(pattern, c.Pointer) and isinstance(found, c.Pointer | data.Ref):
            found = pointer(found.pointee)
        try:
            mapping = ts.unify(pattern, found, template.variables.__contains__, mapping)
        except ts.UnificationError:
            raise CompileError(
                place, f"expected {show(pattern)}, found {show(value.type)}"
            ) from None
        for variable, it in mapping.items():
            if it is self.ctx.void:
                raise CompileError(place, f"cannot infer {variable}; this function gives no value")
        return mapping

    def _rank(self, node: Node) -> int:
        match node.kind:
            case "int" | "float":
                return _INTEGER if node.kind == "int" else _FLOAT
            case "null" | "string":
                return _UNTYPED
            case "name":
                return _UNTYPED if self.generic(node) else _TYPED
            case "-" | "tuple" | "array":
                parts = node.parts
            case "enum" if not node.parts[0].parts:
                parts = node.parts[1].parts
            case _:
                return _TYPED
        ranks = [self._rank(it) for it in parts] or [_UNTYPED]
        return _TYPED if _TYPED in ranks else max(ranks)

    def generic(self, node: Node) -> Generic | None:
        name = node.token.text
        generic = self.names.home.generics.get(name) if node.kind == "name" else None
        return generic if generic and not self.local(name) else None

    def pattern_of(self, generic: Generic) -> Closure:
        names = Namespace(self.unit, generic.home).with_parameters(generic.parameters)
        return closure_type(resolve_signature(names, generic.node))

    def template_of(self, generic: Generic) -> Template:
        return Template(self.ctx, "fn", generic.node.token.text, generic.parameters)

    def instantiate(self, generic: Generic, instance: Instance, place: Token) -> Function:
        """The fingerprint is the same in every context, so all files share the one function."""
        name = f"{instance.template.name}.{ts.fingerprint(instance, bodies=False).hex()}"
        if isinstance(known := self.unit.symbols.get(name), Function):
            return known
        use = Use(generic, instance, place)
        if len(title := str(instance)) > MAX_INSTANCE_NAME:
            raise CompileError(
                place,
                f"this instance's name has over {MAX_INSTANCE_NAME} characters; check that "
                f"{instance.template} does not call itself with ever larger arguments",
            )
        with inside(use) as names:
            declared = function_type(Namespace(self.unit, generic.home, names), generic.node)
        function = Function(self.ctx.pointer(declared), name, generic.node.token, title=title)
        self.unit.symbols[name], self.unit.uses[function] = function, use
        return function


@contextmanager
def inside(use: Use) -> Iterator[dict[str, ts.Type]]:
    """Gives each parameter's type. An error in the definition also names the use that caused it."""
    try:
        yield dict(zip(use.generic.parameters, use.instance.args, strict=True))
    except CompileError as error:
        cause = f"in {use.instance!s:.100}, used at {use.place}"
        raise CompileError(error.place, f"{error.message} ({cause})") from None
