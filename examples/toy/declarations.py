"""Stage 4: a file's imports, globals and functions. Each file gets its own context."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import typestore as ts
from toy.definitions import define_types, resolve
from toy.externs import call_of
from toy.headers import include
from toy.lexer import CompileError, Token, tokenize
from toy.parser import Node, parse
from toy.ssa import Function, Global, Unit
from toy.statements import FunctionEmitter, function_type, initial_value
from toy.toy_types import Closure, Template, pointer, signature, size_of
from typestore import c

_FUNCTIONS = ("function", "kernel", "extern")
_TYPES = ("struct", "packed", "opaque", "enum")


class Program:
    """Compiles a file and all that it imports, each once. `units` has imports before importers."""

    def __init__(self, abi: c.Abi | None = None) -> None:
        self._abi = abi or c.Abi.host()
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
        unit = Unit(ts.Context(), abi=self._abi)
        for node in nodes:
            if node.kind == "import":
                imported = self.compile(path.parent / node.token.text[1:-1], node.token)
                _import(unit, imported, node.token)
            elif node.kind == "header":
                include(unit, node.token)
        define_types(unit, [it for it in nodes if it.kind in _TYPES])
        named = [it for it in nodes if it.kind in (*_FUNCTIONS, "global", "thread_local")]
        for node in named:
            _declare(unit, node)
        for node in [it for it in named if it.kind != "extern"]:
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
        assert isinstance(twin, Template)
        if unit.templates.setdefault(name, twin) is not twin:
            raise CompileError(place, f"an earlier import has another {name}")
    for name in unit.templates:
        if name in unit.ctx.structs:
            raise CompileError(place, f"{name} is a plain struct in one import, and not in another")
    for header in imported.headers:
        if header not in unit.headers:
            include(unit, header)
    for name, symbol in imported.symbols.items():
        if isinstance(symbol, Function):
            symbol = replace(symbol, type=twins[symbol.type], blocks=[])
        else:
            symbol = replace(symbol, type=twins[symbol.type], initializer=None)
        known = unit.symbols.setdefault(name, symbol)
        if known.place != symbol.place and not _are_the_same_extern(known, symbol):
            raise CompileError(place, f"{name} is defined both at {known.place} and {symbol.place}")


def _declare(unit: Unit, node: Node) -> None:
    name = node.token.text
    symbol = _function(unit, node) if node.kind in _FUNCTIONS else _global(unit, node)
    known = unit.symbols.setdefault(name, symbol)
    if known is not symbol and not _are_the_same_extern(known, symbol):
        raise CompileError(node.token, f"{name} is already defined, at {known.place}")


def _are_the_same_extern(*symbols: Function | Global) -> bool:
    """As in C, several files may declare one C function."""
    return all(it.c_name and it.type is symbols[0].type for it in symbols)


def _function(unit: Unit, node: Node) -> Function:
    ctx, declared = unit.ctx, function_type(unit, node)
    if node.kind == "kernel" and declared is not signature(ctx.void, [ctx.i64]):
        raise CompileError(node.token, "a kernel takes one int, and returns nothing")
    name = node.token.text
    if node.kind != "extern":
        return Function(ctx.pointer(declared), name, node.token, is_kernel=node.kind == "kernel")
    # C takes a function as an address alone, with no environment.
    params = [
        pointer(c.Function(ctx, it.result, it.params)) if isinstance(it, Closure) else it
        for it in declared.params[1:]
    ]
    declared = signature(declared.result, params)
    function = Function(ctx.pointer(declared), name, node.token, c_name=name)
    call_of(unit.abi, function)
    return function


def _global(unit: Unit, node: Node) -> Global:
    held = resolve(unit, node.parts[0])
    size_of(held, unit.layout, node.token)
    return Global(pointer(held), node.token.text, node.token, node.kind != "global")
