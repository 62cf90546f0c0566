"""Stage 3, for `extern "header.h";`. A name that the program does not define is looked up there.

C's types are used as they are. Each enters the file's context when its name is first used.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import typestore as ts
from toy.externs import lower_call
from toy.lexer import CompileError, Token
from toy.ssa import Function, Global, Literal, Unit, Value
from toy.toy_types import pointer, signature
from typestore import c

if TYPE_CHECKING:
    from typestore.interop.clang import Header


def include(unit: Unit, name: Token) -> None:
    flags = ["-iquote", str(Path(name.file).parent)]
    try:
        # Only a program with a header needs libclang.
        from typestore.interop.clang import parse_header

        unit.headers[name] = parse_header(unit.ctx, f"#include {name.text}", unit.abi, flags=flags)
    except (ts.TypeStoreError, ImportError) as error:
        # The library's advice names clang's flags, which the toy does not take.
        reason = re.sub(
            "not found;.*", "not found; add its folder to CPATH", str(error).split("\n")[0]
        )
        raise CompileError(name, f"cannot read {name.text}: {reason}") from None


def find_c_type(unit: Unit, home: Unit, name: Token) -> ts.Type | None:
    """`stat` is a typedef of that name, or else `struct stat`."""
    try:
        for header in [unit.headers[it] for it in home.headers]:
            for spelling in [tag + name.text for tag in ("", "struct ", "union ", "enum ")]:
                if spelling in header.types:
                    found = header.types[spelling]
                    if isinstance(found, c.Function) or str(found) == "void":
                        raise CompileError(name, f"{name.text} is {found}, which has no values")
                    return found
                _refuse_skipped(header, spelling, name)
    except ts.RedefinitionError as error:
        raise CompileError(name, f"two headers disagree: {error}") from None
    return None


def find_c_value(unit: Unit, home: Unit, name: Token) -> Value | None:
    """A constant, or the address of a function or a variable."""
    text = name.text
    try:
        for header in [unit.headers[it] for it in home.headers]:
            if text in header.symbols:
                # The key has a dot, so that a file that imports this one is free to use the name.
                if f"c.{text}" not in unit.symbols:
                    unit.symbols[f"c.{text}"] = _symbol(unit, header, name)
                return unit.symbols[f"c.{text}"]
            if text in header.constants:
                return _constant(unit.ctx, header.constants[text])
            _refuse_skipped(header, text, name)
    except ts.RedefinitionError as error:
        raise CompileError(name, f"two headers disagree: {error}") from None
    return None


def _constant(ctx: ts.Context, value: float | bytes) -> Literal:
    if isinstance(value, bytes):
        return Literal(pointer(c.Scalar(ctx, "char")), value.decode(errors="surrogateescape"))
    return Literal(ctx.i64 if isinstance(value, int) else ctx.f64, value)


def _symbol(unit: Unit, header: Header, name: Token) -> Function | Global:
    ctx, key, c_name = unit.ctx, f"c.{name.text}", header.symbols[name.text]
    if name.text in header.variables:
        return Global(pointer(header.variables[name.text]), key, name, c_name=c_name)
    if header.functions[name.text].variadic:
        raise CompileError(
            name, f"{name.text} is variadic, and the toy cannot call such a function"
        )
    call = lower_call(unit.abi, header.functions[name.text], name)
    result = ctx.void if str(call.result.type) == "void" else call.result.type
    called = signature(result, [it.type for it in call.arguments])
    return Function(ctx.pointer(called), key, name, c_name=c_name)


def _refuse_skipped(header: Header, spelling: str, place: Token) -> None:
    if spelling in header.skipped:
        raise CompileError(place, f"{spelling} cannot be used: {header.skipped[spelling]}")
