"""Stage 4: a file's imports, globals and functions. Each file gets its own context."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import typestore as ts
from toy.lexer import CompileError, Token, tokenize
from toy.parser import Node, parse
from toy.ssa import Function, Global, Unit
from toy.statements import FunctionEmitter, function_type, initial_value
from toy.structs import define_structs, resolve
from toy.toy_types import GenericStruct, signature, size_of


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
        define_structs(unit, [it for it in nodes if it.kind in ("struct", "packed", "opaque")])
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
        twins = ts.link(unit.ctx, imported.ctx, on_conflict="error", match="name")
    except ts.LinkError as error:
        reason = str(error).partition("; ")[0]
        raise CompileError(place, f"this import disagrees with an earlier one: {reason}") from None
    # Field names are no part of a type's identity, but in the toy they have to agree too.
    for name, struct in imported.ctx.structs.items():
        if any(a.name != b.name for a, b in zip(struct.fields, twins[struct].fields, strict=False)):
            raise CompileError(place, f"an earlier import has other names for {name}'s fields")
    for name, template in imported.templates.items():
        twin = twins[template]
        assert isinstance(twin, GenericStruct)
        if unit.templates.setdefault(name, twin) is not twin:
            raise CompileError(place, f"an earlier import has other parameters for {name}")
    for name in unit.templates:
        if name in unit.ctx.structs:
            raise CompileError(place, f"{name} is generic in one import, and not in another")
    for name, symbol in imported.symbols.items():
        known = unit.symbols.get(name)
        if known is not None and known.place != symbol.place:
            raise CompileError(place, f"{name} is defined both at {known.place} and {symbol.place}")
        if isinstance(symbol, Function):
            unit.symbols[name] = replace(symbol, type=twins[symbol.type], blocks=[])
        else:
            unit.symbols[name] = replace(symbol, type=twins[symbol.type], initializer=None)


def _declare(unit: Unit, node: Node) -> None:
    ctx, name = unit.ctx, node.token.text
    if name in unit.symbols:
        raise CompileError(node.token, f"{name} is already defined, at {unit.symbols[name].place}")
    if node.kind in ("function", "kernel"):
        function = Function(ctx.pointer(function_type(unit, node)), name, node.token)
        function.is_kernel = node.kind == "kernel"
        if function.is_kernel and function.signature is not signature(ctx.void, [ctx.i64]):
            raise CompileError(node.token, "a kernel takes one int, and returns nothing")
        unit.symbols[name] = function
    else:
        held = resolve(unit, node.parts[0])
        size_of(held, node.token)
        unit.symbols[name] = Global(ctx.pointer(held), name, node.token, node.kind != "global")
