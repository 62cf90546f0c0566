"""Stage 3: defines a file's structs and enums, and finds the type that a piece of syntax spells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import typestore as ts
from toy.headers import find_c_type
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Unit
from toy.toy_types import (
    Closure,
    Fields,
    Instance,
    Slice,
    Template,
    TypeParameter,
    check_copyable,
    define_struct,
    pointer,
    signature,
    size_of,
)
from typestore import data


@dataclass(frozen=True, slots=True)
class Namespace:
    """Types are made in `unit`. Code sees only the names of `home`, the file that it stands in."""

    unit: Unit
    home: Unit
    parameters: Mapping[str, ts.Type] = field(default_factory=dict)

    def with_parameters(self, names: Sequence[str]) -> Namespace:
        return replace(self, parameters={it: TypeParameter(self.unit.ctx, it) for it in names})

    def template(self, name: str) -> Template | None:
        is_seen = name in self.home.templates and name not in self.parameters
        return self.unit.templates[name] if is_seen else None


def resolve(names: Namespace, node: Node) -> ts.Type:
    """The type that a node spells."""
    unit, ctx, name = names.unit, names.unit.ctx, node.token.text
    parts = tuple([resolve(names, part) for part in node.parts])
    match node.kind:
        case "none":
            return ctx.void
        case "*":
            return pointer(parts[0])
        case "&":
            return data.Ref(ctx, parts[0])
        case "tuple":
            return parts[0] if len(parts) == 1 else ctx.literal(parts)
        case "array":
            return ctx.array(parts[0], integer(node.token))
        case "slice":
            return Slice(ctx, parts[0])
        case "closure":
            return Closure(ctx, parts[0], parts[1:])
    if template := names.template(name):
        if len(parts) != len(template.parameters):
            raise CompileError(node.token, f"give one type for each parameter of {template}")
        # Equal arguments give the same object, so the toy needs no table of instances.
        return Instance(ctx, template, parts)
    found = names.parameters.get(name) or unit.builtin_types.get(name)
    if found is None and name in names.home.ctx.structs:
        found = ctx.structs[name]
    found = found or find_c_type(unit, names.home, node.token)
    if found is None:
        raise CompileError(node.token, f"there is no type called {name}")
    if parts:
        raise CompileError(node.token, f"{name} is not generic, so it takes no type arguments")
    return found


def resolve_signature(names: Namespace, function: Node) -> ts.FunctionType:
    result, _, *params = function.parts
    return signature(resolve(names, result), [resolve(names, it.parts[0]) for it in params])


def function_type(names: Namespace, function: Node) -> ts.FunctionType:
    """The signature, once it is sure that each of its values can be passed."""
    (result, _, *params), declared = function.parts, resolve_signature(names, function)
    if result.kind != "none":
        check_copyable(declared.result, names.unit.layout, result.token)
    for of, param in zip(declared.params[1:], params, strict=True):
        check_copyable(of, names.unit.layout, param.parts[0].token)
    return declared


def define_types(unit: Unit, nodes: list[Node]) -> None:
    """Declares every name and then sets every body, so types can refer to each other."""
    _declare(unit, nodes)
    by_value: list[tuple[ts.Type, Token]] = []
    for node in [it for it in nodes if it.kind != "opaque"]:
        name, (parameters, *variants) = node.token.text, node.parts
        if not variants:
            raise CompileError(node.token, "an enum needs at least one variant")
        names = Namespace(unit, unit).with_parameters(
            distinct_names(parameters.parts, "parameters")
        )
        bodies = [_fields(names, it) for it in variants]
        if template := unit.templates.get(name):
            template.set_body(tuple(zip(distinct_names(variants, "variants"), bodies, strict=True)))
        else:
            define_struct(unit.ctx, node.kind, name, bodies[0])
        if not names.parameters:
            places = [part.token for it in variants for part in it.parts]
            by_value += zip([of for it in bodies for _, of in it], places, strict=True)
    for of, place in by_value:
        size_of(of, unit.layout, place)


def _fields(names: Namespace, variant: Node) -> Fields:
    types = [resolve(names, it.parts[0]) for it in variant.parts]
    return tuple(zip(distinct_names(variant.parts, "fields"), types, strict=True))


def _declare(unit: Unit, nodes: list[Node]) -> None:
    ctx = unit.ctx
    places: dict[str, Token] = {}
    for node in nodes:
        name, parameters = node.token.text, tuple([it.token.text for it in node.parts[0].parts])
        is_template = parameters or node.kind == "enum"
        # A file may define a struct that an import left opaque, or declare an imported one opaque.
        imported = ctx.structs.get(name)
        clashes = imported and (is_template or not (imported.is_opaque or node.kind == "opaque"))
        if name in places or clashes or name in unit.templates or name in unit.builtin_types:
            where = f"at {places[name]}" if name in places else "by an import or the language"
            raise CompileError(node.token, f"the type {name} is already defined, {where}")
        places[name] = node.token
        if is_template:
            unit.templates[name] = Template(ctx, node.kind, name, parameters)
        else:
            ctx.identified(name)


def distinct_names(nodes: Sequence[Node], what: str) -> list[str]:
    names: dict[str, None] = {}
    for node in nodes:
        if node.token.text in names:
            raise CompileError(node.token, f"two {what} are called {node.token.text}")
        names[node.token.text] = None
    return list(names)
