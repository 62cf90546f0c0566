"""Stage 4: a file's imports, globals and functions. Each file gets its own context."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import typestore as ts
from toy.definitions import (
    Namespace,
    define_types,
    distinct_names,
    function_type,
    resolve,
    resolve_signature,
)
from toy.externs import call_of
from toy.generics import inside
from toy.headers import include
from toy.lexer import CompileError, Token, tokenize
from toy.parser import Node, parse
from toy.runtime import C_NAMES
from toy.ssa import Function, Generic, Global, Unit
from toy.statements import FunctionEmitter, initial_value
from toy.toy_types import Closure, Template, parameters_in, pointer, signature, size_of
from typestore import c

_FUNCTIONS = ("function", "kernel", "extern", "export")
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
        unit = Unit(ts.Context(), abi=self._abi, file=str(path))
        for node in nodes:
            if node.kind == "import":
                imported = self.compile(path.parent / node.token.text[1:-1], node.token)
                _import(unit, imported, node.token)
            elif node.kind == "header":
                include(unit, node.token)
        define_types(unit, [it for it in nodes if it.kind in _TYPES])
        names = Namespace(unit, unit)
        named = [it for it in nodes if it.kind not in ("import", "header", *_TYPES)]
        for node in named:
            _declare(names, node)
        for node in [it for it in named if it.kind not in ("extern", "generic")]:
            _emit(names, unit.symbols[node.token.text], node)
        # The latest comes first, so a chain of ever larger instances soon reaches the limit.
        while unit.uses:
            function, use = unit.uses.popitem()
            with inside(use) as parameters:
                _emit(Namespace(unit, use.generic.home, parameters), function, use.generic.node)
        self.units.append(unit)
        return unit


def _emit(names: Namespace, symbol: Function | Global, node: Node) -> None:
    try:
        if isinstance(symbol, Function):
            FunctionEmitter(names, symbol).emit(node)
        else:
            symbol.initializer = initial_value(names.unit, symbol, node.parts[1])
    except RecursionError:
        raise CompileError(node.token, "this is nested too deeply") from None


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
        if known := _add(unit, name, symbol):
            raise CompileError(place, f"{name} is defined both at {known} and {symbol.place}")
    for name, generic in imported.generics.items():
        if known := _add(unit, name, generic):
            raise CompileError(place, f"{name} is defined both at {known} and {generic.place}")


def _declare(names: Namespace, node: Node) -> None:
    name = node.token.text
    make = _function if node.kind in _FUNCTIONS else _generic if node.kind == "generic" else _global
    if known := _add(names.unit, name, make(names, node)):
        raise CompileError(node.token, f"{name} is already defined, at {known}")


def _add(unit: Unit, name: str, new: Function | Global | Generic) -> Token | None:
    """If the name stands for something else already, the place of that."""
    known = unit.symbols.get(name) or unit.generics.get(name)
    if known is None:
        if isinstance(new, Generic):
            unit.generics[name] = new
        else:
            unit.symbols[name] = new
    elif known.place != new.place and not _are_the_same_extern(known, new):
        return known.place
    return None


def _are_the_same_extern(*symbols: Function | Global | Generic) -> bool:
    """As in C, several files may declare one C function."""
    types = [it.type for it in symbols if not isinstance(it, Generic) and it.c_name]
    return len(types) == len(symbols) and len(set(types)) == 1


def _generic(names: Namespace, node: Node) -> Generic:
    function, *parts = node.parts
    parameters = distinct_names(parts, "parameters")
    pattern = resolve_signature(names.with_parameters(parameters), function)
    used = {it.name for it in parameters_in(pattern)}
    for name in [it.token for it in parts if it.token.text not in used]:
        raise CompileError(name, f"{name.text} is not in the signature, so no call can infer it")
    return Generic(function, tuple(parameters), names.unit)


def _function(names: Namespace, node: Node) -> Function:
    unit, ctx, declared = names.unit, names.unit.ctx, function_type(names, node)
    if node.kind == "kernel" and declared is not signature(ctx.void, [ctx.i64]):
        raise CompileError(node.token, "a kernel takes one int, and returns nothing")
    name = node.token.text
    if node.kind == "export":
        if name in C_NAMES:
            raise CompileError(node.token, f"{name} cannot be exported, since the toy needs C's")
        function = Function(ctx.pointer(declared), name, node.token, is_exported=True)
        call_of(unit.abi, function)
        return function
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


def _global(names: Namespace, node: Node) -> Global:
    held = resolve(names, node.parts[0])
    size_of(held, names.unit.layout, node.token)
    return Global(pointer(held), node.token.text, node.token, node.kind != "global")
