"""Stage 3: defines a file's structs and enums, and finds the type that a piece of syntax spells."""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from toy.headers import find_c_type
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Unit
from toy.toy_types import (
    Closure,
    Fields,
    Instance,
    Template,
    TypeParameter,
    builtin_types,
    define_struct,
    pointer,
    size_of,
)
from typestore import data


def resolve(unit: Unit, node: Node, parameters: Sequence[str] = ()) -> ts.Type:
    """The type that a node spells. `parameters` are those of the template that it stands in."""
    ctx, name = unit.ctx, node.token.text
    parts = tuple([resolve(unit, part, parameters) for part in node.parts])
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
        case "closure":
            return Closure(ctx, parts[0], parts[1:])
    if name in parameters:
        found: ts.Type | None = TypeParameter(ctx, name)
    elif template := unit.templates.get(name):
        if len(parts) != len(template.parameters):
            raise CompileError(node.token, f"give one type for each parameter of {template}")
        # Equal arguments give the same object, so the toy needs no table of instances.
        return Instance(ctx, template, parts)
    else:
        found = builtin_types(ctx).get(name) or ctx.structs.get(name)
        found = found or find_c_type(unit, node.token)
    if found is None:
        raise CompileError(node.token, f"there is no type called {name}")
    if parts:
        raise CompileError(node.token, f"{name} is not generic, so it takes no type arguments")
    return found


def define_types(unit: Unit, nodes: list[Node]) -> None:
    """Declares every name and then sets every body, so types can refer to each other."""
    _declare(unit, nodes)
    by_value: list[tuple[ts.Type, Token]] = []
    for node in [it for it in nodes if it.kind != "opaque"]:
        name, (parameters, *variants) = node.token.text, node.parts
        if not variants:
            raise CompileError(node.token, "an enum needs at least one variant")
        names = _distinct_names(parameters.parts, "parameters")
        bodies = [_fields(unit, it, names) for it in variants]
        if template := unit.templates.get(name):
            template.set_body(
                tuple(zip(_distinct_names(variants, "variants"), bodies, strict=True))
            )
        else:
            define_struct(unit.ctx, node.kind, name, bodies[0])
        if not names:
            places = [field.token for it in variants for field in it.parts]
            by_value += zip([of for it in bodies for _, of in it], places, strict=True)
    for of, place in by_value:
        size_of(of, unit.layout, place)


def _fields(unit: Unit, variant: Node, parameters: Sequence[str]) -> Fields:
    types = [resolve(unit, it.parts[0], parameters) for it in variant.parts]
    return tuple(zip(_distinct_names(variant.parts, "fields"), types, strict=True))


def _declare(unit: Unit, nodes: list[Node]) -> None:
    ctx = unit.ctx
    places: dict[str, Token] = {}
    for node in nodes:
        name, parameters = node.token.text, tuple([it.token.text for it in node.parts[0].parts])
        is_template = parameters or node.kind == "enum"
        # A file may define a struct that an import left opaque, or declare an imported one opaque.
        imported = ctx.structs.get(name)
        clashes = imported and (is_template or not (imported.is_opaque or node.kind == "opaque"))
        if name in places or clashes or name in unit.templates or name in builtin_types(ctx):
            where = f"at {places[name]}" if name in places else "by an import or the language"
            raise CompileError(node.token, f"the type {name} is already defined, {where}")
        places[name] = node.token
        if is_template:
            unit.templates[name] = Template(ctx, node.kind, name, parameters)
        else:
            ctx.identified(name)


def _distinct_names(nodes: Sequence[Node], what: str) -> list[str]:
    names: dict[str, None] = {}
    for node in nodes:
        if node.token.text in names:
            raise CompileError(node.token, f"two {what} are called {node.token.text}")
        names[node.token.text] = None
    return list(names)
