"""Stage 7, for `-g`: lines, functions and variables. typestore describes the variables' types."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from llvmlite import ir

import typestore as ts
from toy import ssa
from toy.externs import prototype_of
from toy.lexer import Token
from typestore.interop.llvmlite import debug_type

_I32, _METADATA = ir.IntType(32), ir.MetaDataType()


class DebugInfo:
    def __init__(self, module: Any, layout: ts.Layout, root: ssa.Unit) -> None:
        """The root has every global of the program, since each import was linked into it."""
        self._module, self._layout = module, layout
        self._globals = {it.name: self._global(it) for it in root.globals if not it.c_name}
        self._compile_unit = self._distinct(
            "DICompileUnit",
            language=ir.DIToken("DW_LANG_C99"),
            file=self._place(root.start)["file"],
            emissionKind=ir.DIToken("FullDebug"),
            globals=list(self._globals.values()),
        )
        module.add_named_metadata("llvm.dbg.cu", self._compile_unit)
        module.add_named_metadata("llvm.module.flags", [_I32(2), "Debug Info Version", _I32(3)])
        declare = ir.FunctionType(ir.VoidType(), [_METADATA] * 3)
        self._declare = ir.Function(module, declare, "llvm.dbg.declare")
        # The scope that each variable of the current function opens. That of None is the function.
        self._scopes: dict[ssa.Variable | None, Any] = {}

    def add_global(self, variable: ssa.Global, made: Any) -> None:
        made.set_metadata("dbg", self._globals[variable.name])

    def enter(self, function: ssa.Function, made: Any) -> None:
        subprogram = self._distinct(
            "DISubprogram",
            name=function.title or function.name,
            type=self._type(prototype_of(function)),
            scopeLine=function.place.line,
            isDefinition=True,
            unit=self._compile_unit,
            **self._place(function.place),
        )
        made.set_metadata("dbg", subprogram)
        self._scopes = {None: _by_number(subprogram)}

    def location(self, place: Token | None, scope: ssa.Variable | None) -> Any:
        if place is None:
            return None
        fields = {"line": place.line, "column": place.column, "scope": self._scopes[scope]}
        return self._module.add_debug_info("DILocation", fields)

    def declare(self, builder: Any, variable: ssa.Variable, address: Any) -> None:
        """A `let` opens a scope, so the debugger sees a variable only from there on."""
        place, scope = self._place(variable.name), self._scopes[variable.outer]
        if variable.parameter is None:
            scope = _by_number(self._distinct("DILexicalBlock", scope=scope, **place))
        self._scopes[variable] = scope
        fields = {"name": variable.name.text, "arg": variable.parameter or 0, "scope": scope}
        local = self._distinct("DILocalVariable", type=self._type(variable.type), **fields, **place)
        call = builder.call(self._declare, [address, local, self._no_expression()])
        call.set_metadata("dbg", self.location(variable.name, variable))

    def _global(self, variable: ssa.Global) -> Any:
        fields = {"name": variable.name, "type": self._type(ssa.pointee(variable))}
        described = self._distinct("DIGlobalVariable", **fields, **self._place(variable.place))
        return self._distinct(
            "DIGlobalVariableExpression", var=described, expr=self._no_expression()
        )

    def _type(self, of: ts.Type) -> Any:
        return debug_type(self._module, self._layout, of)

    def _place(self, token: Token) -> dict[str, Any]:
        file = {"filename": token.file, "directory": str(Path.cwd())}
        return {"file": self._module.add_debug_info("DIFile", file), "line": token.line}

    def _no_expression(self) -> Any:
        return self._module.add_debug_info("DIExpression", {})

    def _distinct(self, kind: str, **fields: object) -> Any:
        return self._module.add_debug_info(kind, fields, is_distinct=True)


def _by_number(scope: Any) -> Any:
    """Given the node itself, llvmlite would hash the whole chain of scopes for each instruction."""
    return ir.DIToken(scope.get_reference())
