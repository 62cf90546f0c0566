"""Stage 3: defines a file's structs, and finds the type that a piece of syntax spells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import typestore as ts
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Unit
from toy.toy_types import Closure, GenericStruct, TypeParameter, builtin_types, show, size_of

MAX_INSTANCE_NAME = 500

# The generic structs that were mentioned and may have no body yet, and where.
_Mentions = list[tuple[GenericStruct, Token]]


def resolve(unit: Unit, node: Node) -> ts.Type:
    """The type that a node spells, with every generic struct in it instantiated."""
    mentions: _Mentions = []
    found = _look_up(unit, node, mentions)
    _instantiate(unit, mentions)
    return found


def _look_up(
    unit: Unit, node: Node, mentions: _Mentions, parameters: Sequence[ts.Type] = ()
) -> ts.Type:
    ctx, name = unit.ctx, node.token.text
    parts = [_look_up(unit, part, mentions, parameters) for part in node.parts]
    match node.kind:
        case "none":
            return ctx.void
        case "pointer":
            return ctx.pointer(parts[0])
        case "tuple":
            return parts[0] if len(parts) == 1 else ctx.literal(parts)
        case "array":
            return ctx.array(parts[0], integer(node.token))
        case "closure":
            return Closure(ctx, parts[0], tuple(parts[1:]))
    in_scope = builtin_types(ctx) | {show(it): it for it in parameters}
    found = in_scope.get(name) or ctx.structs.get(name)
    if found is not None:
        if parts:
            raise CompileError(node.token, f"{name} is not generic, so it takes no type arguments")
        return found
    template = unit.templates.get(name)
    if template is None:
        raise CompileError(node.token, f"there is no type called {name}")
    if len(parts) != len(template.args):
        raise CompileError(node.token, f"give one type for each parameter of {show(template)}")
    # Equal arguments give the same object, so the toy needs no table of instances.
    instance = GenericStruct(ctx, name, tuple(parts))
    mentions.append((instance, node.token))
    return instance


def _instantiate(unit: Unit, pending: _Mentions) -> None:
    """Gives a body to each instance, and to the instances that those bodies mention."""
    reached = []
    while pending:
        instance, place = pending.pop()
        reached.append((instance, place))
        if instance.body is not None:
            continue
        template = unit.templates[instance.name]
        if len(show(instance)) > MAX_INSTANCE_NAME:
            raise CompileError(
                place,
                f"an instance of {show(template)} has a name of over {MAX_INSTANCE_NAME} "
                "characters; check that it does not use itself with ever larger arguments",
            )
        # The template's key becomes the instance's, so the instance gets the replaced body.
        replaced = ts.replace([template], dict(zip(template.args, instance.args, strict=True)))
        made = [it for it in replaced.values() if isinstance(it, GenericStruct)]
        pending += [(it, place) for it in made if it.body is None]
    for instance, place in reached:
        size_of(instance, place)


def define_structs(unit: Unit, nodes: list[Node]) -> None:
    """Declares every name and then sets every body, so structs can refer to each other."""
    ctx, places = unit.ctx, _declare(unit, nodes)
    mentions: _Mentions = []
    sized: list[tuple[ts.Type, Token]] = []
    for node in [it for it in nodes if it.kind != "opaque"]:
        name, fields, packed = node.token.text, node.parts[1:], node.kind == "packed"
        names = _distinct_names(fields, "fields")
        if template := unit.templates.get(name):
            # What a template mentions is instantiated only when the template is.
            types = [_look_up(unit, it.parts[0], [], template.args) for it in fields]
            template.set_body((packed, tuple(zip(names, types, strict=True))))
        else:
            types = [_look_up(unit, it.parts[0], mentions) for it in fields]
            ctx.define(name, types, packed=packed, field_names=names)
            sized += zip(types, [it.token for it in fields], strict=True)
    _instantiate(unit, mentions)
    for problem in ts.verify(ctx):
        if isinstance(problem.type, ts.StructType) and problem.type.name in places:
            raise CompileError(places[problem.type.name], problem.message)
    for of, place in sized:
        size_of(of, place)


def _declare(unit: Unit, nodes: list[Node]) -> dict[str, Token]:
    ctx = unit.ctx
    places: dict[str, Token] = {}
    for node in nodes:
        name, parameters = node.token.text, node.parts[0].parts
        # A file may define a struct that an import left opaque, or declare an imported one opaque.
        imported = ctx.structs.get(name)
        clashes = imported and (parameters or not (imported.is_opaque or node.kind == "opaque"))
        if name in places or clashes or name in unit.templates or name in builtin_types(ctx):
            where = f"at {places[name]}" if name in places else "by an import or the language"
            raise CompileError(node.token, f"the type {name} is already defined, {where}")
        places[name] = node.token
        if parameters:
            args = [TypeParameter(ctx, it) for it in _distinct_names(parameters, "parameters")]
            unit.templates[name] = GenericStruct(ctx, name, tuple(args))
        else:
            ctx.identified(name)
    return places


def _distinct_names(nodes: Iterable[Node], what: str) -> list[str]:
    names: dict[str, None] = {}
    for node in nodes:
        if node.token.text in names:
            raise CompileError(node.token, f"two {what} are called {node.token.text}")
        names[node.token.text] = None
    return list(names)
