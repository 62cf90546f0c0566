"""Stage 4: a file's imports, structs, globals and functions. Each file gets its own context."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import typestore as ts
from toy.lexer import CompileError, Token, tokenize
from toy.parser import Node, parse
from toy.ssa import Function, Global, Unit
from toy.statements import FunctionEmitter, function_type, initial_value
from toy.toy_types import builtin_types, resolve, signature, size_of


class Program:
    """Compiles a file and all that it imports, each once. `units` has imports before importers."""

    def __init__(self) -> None:
        self.units: list[Unit] = []
        self._compiled: dict[Path, Unit | None] = {}

    def compile(self, path: Path, place: Token) -> Unit:
        try:
            key, data = path.resolve(), path.read_bytes()
        except OSError as error:
            raise CompileError(place, f"cannot read {str(path)!a}: {error.strerror}") from None
        if key not in self._compiled:
            self._compiled[key] = None
            self._compiled[key] = self._unit(parse(tokenize(data, str(path))), path)
        unit = self._compiled[key]
        if unit is None:
            raise CompileError(place, f"this import closes a cycle: {str(path)!a} imports itself")
        return unit

    def _unit(self, nodes: list[Node], path: Path) -> Unit:
        unit = Unit(ts.Context())
        for node in nodes:
            if node.kind == "import":
                imported = self.compile(path.parent / node.token.text[1:-1], node.token)
                _import(unit, imported, node.token)
        _define_structs(unit.ctx, [it for it in nodes if it.kind in ("struct", "packed", "opaque")])
        named = [it for it in nodes if it.kind in ("function", "kernel", "global", "thread_local")]
        for node in named:
            _declare(unit, node)
        for node in named:
            symbol = unit.symbols[node.token.text]
            try:
                if isinstance(symbol, Function):
                    FunctionEmitter(unit, symbol).emit(node)
                else:
                    symbol.initializer = initial_value(unit, symbol, node.parts[1])
            except RecursionError:
                raise CompileError(node.token, "this is nested too deeply") from None
        self.units.append(unit)
        return unit


def _import(unit: Unit, imported: Unit, place: Token) -> None:
    try:
        twins = ts.link(unit.ctx, imported.ctx, on_conflict="error")
    except ts.LinkError as error:
        reason = str(error).partition("; ")[0]
        raise CompileError(place, f"this import disagrees with an earlier one: {reason}") from None
    # Field names are no part of a type's identity, but in the toy they have to agree too.
    for name, struct in imported.ctx.structs.items():
        if any(a.name != b.name for a, b in zip(struct.fields, twins[struct].fields, strict=False)):
            raise CompileError(place, f"an earlier import has other names for {name}'s fields")
    for name, symbol in imported.symbols.items():
        known = unit.symbols.get(name)
        if known is not None and known.place != symbol.place:
            raise CompileError(place, f"{name} is defined both at {known.place} and {symbol.place}")
        if isinstance(symbol, Function):
            unit.symbols[name] = replace(symbol, type=twins[symbol.type], blocks=[])
        else:
            unit.symbols[name] = replace(symbol, type=twins[symbol.type], initializer=None)


def _define_structs(ctx: ts.Context, nodes: list[Node]) -> None:
    """First every name, then every body: that is all it takes for structs to be recursive."""
    places: dict[ts.StructType, Token] = {}
    for node in nodes:
        name = node.token.text
        struct = ctx.identified(name)
        is_imported = node.kind != "opaque" and not struct.is_opaque
        if struct in places or is_imported or name in builtin_types(ctx):
            where = f"at {places[struct]}" if struct in places else "by an import or the language"
            raise CompileError(node.token, f"the type {name} is already defined, {where}")
        places[struct] = node.token
    defined = [node for node in nodes if node.kind != "opaque"]
    for node in defined:
        with ts.StructBuilder(ctx, node.token.text, packed=node.kind == "packed") as builder:
            for field in node.parts:
                try:
                    builder.add(resolve(ctx, field.parts[0]), field.token.text)
                except ts.InvalidTypeError as error:
                    raise CompileError(field.token, str(error).partition("; ")[0]) from None
    for problem in ts.verify(ctx):
        if isinstance(problem.type, ts.StructType) and problem.type in places:
            raise CompileError(places[problem.type], problem.message)
    for node in defined:
        for field in node.parts:
            size_of(resolve(ctx, field.parts[0]), field.token)


def _declare(unit: Unit, node: Node) -> None:
    ctx, name = unit.ctx, node.token.text
    if name in unit.symbols:
        raise CompileError(node.token, f"{name} is already defined, at {unit.symbols[name].place}")
    if node.kind in ("function", "kernel"):
        function = Function(ctx.pointer(function_type(ctx, node)), name, node.token)
        function.is_kernel = node.kind == "kernel"
        if function.is_kernel and function.signature is not signature(ctx.void, [ctx.i64]):
            raise CompileError(node.token, "a kernel takes one int, and returns nothing")
        unit.symbols[name] = function
    else:
        held = resolve(ctx, node.parts[0])
        size_of(held, node.token)
        unit.symbols[name] = Global(ctx.pointer(held), name, node.token, node.kind != "global")
