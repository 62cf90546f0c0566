"""Stage 7: the SSA form to one LLVM module, through llvmlite's own IRBuilder.

As in the library, a struct, an enum or an array is held by its address. Nothing changes what a
value's address holds, so a `load` makes a copy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

import typestore as ts
from toy import ssa
from toy.alignment import known_align
from toy.debugging import DebugInfo
from toy.externs import define_extern, define_for_c, untyped
from toy.lexer import CompileError, Token
from toy.runtime import LAUNCH, Runtime
from toy.thread_locals import THREADS
from toy.toy_types import category
from typestore import c, data
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    define_global,
    gep,
    load_member,
    load_variant,
    member_address,
    parameters_c,
    return_c,
    store_member,
    store_variant,
    to_llvmlite,
)

_I64, _PTR = ir.IntType(64), ir.PointerType()
_BY_ADDRESS = ("struct", "union", "enum", "array", "complex", "closure", "slice")
# For signed integers, unsigned ones, and floats.
_OPERATIONS = {
    "+": ("add", "add", "fadd"),
    "-": ("sub", "sub", "fsub"),
    "*": ("mul", "mul", "fmul"),
    "/": ("sdiv", "udiv", "fdiv"),
    "%": ("srem", "urem", "frem"),
}


def to_llvm(units: list[ssa.Unit], *, define_launch: bool = True, debug: bool = False) -> str:
    """A module with a `main` that calls the toy's, or a library. It needs only libc."""
    root = units[-1]
    backend = _Backend(root, debug)
    module = backend.module
    if define_launch:
        backend.runtime.define_launch()
    for unit in units:
        backend.add(unit)
    if "main" in root.symbols:
        backend.runtime.define_main(module.globals["toy.main"])
    else:
        # So that one C program can link several libraries.
        exported = {it.name for it in root.exports}
        for it in module.global_values:
            is_defined = it.blocks if isinstance(it, ir.Function) else it.initializer is not None
            if is_defined and it.name not in exported:
                it.linkage = "internal"
    return str(module)


class _Alias(ir.Value):  # type: ignore[misc]  # llvmlite has no annotations
    """Stands for another value, which need not exist until the module is printed."""

    def __init__(self, held: Any, find: Callable[[], Any]) -> None:
        self.type, self.get_reference = held, lambda: find().get_reference()


class _Backend:
    def __init__(self, root: ssa.Unit, debug: bool) -> None:
        self.module = module = ir.Module("toy", context=ir.Context())
        self.runtime = Runtime(module, root.ctx, root.abi)
        self._abi, self._layout = root.abi, root.layout
        # Stands for the register that holds the hardware thread's id.
        self._thread = define_global(module, root.abi, root.ctx.i64, "thread.id", 0)
        self._debug = DebugInfo(module, root.layout, root) if debug else None
        self._strings: dict[str, Any] = {}
        self._values: dict[ssa.Value, Any] = {}
        self._blocks: dict[ssa.Block, Any] = {}
        self._parameters: list[Any] = []
        self._builder = ir.IRBuilder()
        self._place = root.start

    def add(self, unit: ssa.Unit) -> None:
        # `link` has made sure that the files agree, so their structs meet by name in llvmlite.
        for symbol in unit.symbols.values():
            if _name(symbol) not in self.module.globals:
                with self._blaming(symbol.place):
                    self._declare(symbol)
        for variable in unit.globals:
            if variable.initializer is not None:
                with self._blaming(variable.place):
                    self._add_global(variable, variable.initializer)
        for function in unit.functions:
            # Two files may both have the same instance of a generic function.
            if not self._value(function).blocks:
                with self._blaming(function.place):
                    self._add_function(function)

    @contextmanager
    def _blaming(self, place: Token) -> Iterator[None]:
        """Gives the library's refusals a place, such as that of a constant that does not fit."""
        self._place = place
        try:
            yield
        except ts.TypeStoreError as error:
            raise CompileError(self._place, str(error)) from None

    def _declare(self, symbol: ssa.Function | ssa.Global) -> None:
        if isinstance(symbol, ssa.Global):
            held = ssa.pointee(symbol)
            made = ir.GlobalVariable(self.module, self._form(held), _name(symbol))
            made.align = self._layout.abi_align(held)
            return
        made = declare_c(self.module, self._call_to(symbol), _name(symbol))
        if symbol.c_name:
            define_extern(made, self._abi, symbol)
        elif symbol.is_exported:
            define_for_c(made, self._abi, symbol, symbol.name)

    def _call_to(self, code: ssa.Value) -> c.Call:
        signature = ssa.pointee(code)
        assert isinstance(signature, ts.FunctionType)
        return data.lower_call(signature, self._layout)

    def _add_global(self, variable: ssa.Global, first: ssa.Value) -> None:
        made = self.module.globals[_name(variable)]
        if _is_zero(first):
            made.initializer = made.value_type(None)
        else:
            self._define(made.name, first)
        if self._debug:
            self._debug.add_global(variable, made)

    def _add_function(self, function: ssa.Function) -> None:
        debug, made, call = self._debug, self._value(function), self._call_to(function)
        self._blocks = {it: made.append_basic_block(it.name) for it in function.blocks}
        self._builder = builder = ir.IRBuilder(made.entry_basic_block)
        self._parameters = parameters_c(builder, call)
        if debug:
            debug.enter(function, made)
        for block in function.blocks:
            builder.position_at_end(self._blocks[block])
            for instruction in block.instructions:
                self._place = instruction.place or function.place
                if debug:
                    builder.debug_metadata = debug.location(instruction.place, instruction.scope)
                if instruction.op == "return":
                    return_c(builder, call, *map(self._value, instruction.operands))
                else:
                    self._values[instruction] = self._instruction(instruction)
                if debug and instruction.declares:
                    debug.declare(builder, instruction.declares, self._values[instruction])

    def _form(self, of: ts.Type) -> Any:
        return to_llvmlite(of, self.module.context, layout=self._layout)

    def _type(self, of: ts.Type) -> Any:
        """That of a value, as it is held here."""
        return _PTR if category(of, self._layout) in (*_BY_ADDRESS, "pointer") else self._form(of)

    def _value(self, value: ssa.Value) -> Any:
        match value:
            case ssa.Instruction():
                if value in self._values:
                    return self._values[value]
                return _Alias(self._type(value.type), lambda: self._values[value])
            case ssa.Literal(value=str(text)):
                return self._string(text)
            case ssa.Literal() if category(value.type, self._layout) in _BY_ADDRESS:
                return self._zeros(value.type)
            case ssa.Literal():
                return ir.Constant(self._type(value.type), value.value)
            case ssa.Aggregate():
                stored = self._define(self.module.get_unique_name("constant"), value)
                stored.global_constant, stored.linkage = True, "private"
                return untyped(stored)
            case ssa.Function():
                return self.module.globals[_name(value)]
            case ssa.Global():
                return untyped(self.module.globals[_name(value)])
            case ssa.CallbackAddress(function=function):
                name = f"callback.{function.name}"
                return untyped(define_for_c(self._value(function), self._abi, function, name))
            case ssa.Address(base=base, path=""):
                return self._value(base)
            case ssa.Address(base=base, path=path):
                bits = self._layout.type_layout(ssa.pointee(base)).member(path).offset_in_bits
                moved = (
                    f"getelementptr (i8, ptr {self._value(base).get_reference()}, i64 {bits // 8})"
                )
                return ir.FormattedConstant(_PTR, moved)
        assert isinstance(value, ssa.Parameter)
        return self._parameters[value.index]

    def _define(self, name: str, constant: ssa.Value) -> Any:
        return define_global(self.module, self._abi, constant.type, name, self._plain(constant))

    def _plain(self, constant: ssa.Value) -> object:
        """A constant as the Python value that `define_global` takes."""
        if isinstance(constant, ssa.Literal) and not isinstance(constant.value, str):
            return 0 if constant.value is None else constant.value
        if not isinstance(constant, ssa.Aggregate):
            return self._value(constant)
        items = [self._plain(item) for item in constant.items.values()]
        if constant.variant:
            return constant.variant, items
        has_positions = "0" in constant.items or isinstance(constant.type, ts.ArrayType)
        return items if has_positions else dict(zip(constant.items, items, strict=True))

    def _string(self, text: str) -> Any:
        if text not in self._strings:
            encoded = bytearray(_encoded(text) + b"\0")
            constant = ir.Constant(ir.ArrayType(ir.IntType(8), len(encoded)), encoded)
            variable = ir.GlobalVariable(self.module, constant.type, f"string.{len(self._strings)}")
            variable.initializer, variable.global_constant = constant, True
            self._strings[text] = untyped(variable)
        return self._strings[text]

    def _instruction(self, instruction: ssa.Instruction) -> Any:
        builder, name, detail = self._builder, instruction.name, instruction.detail
        layout, runtime = self._layout, self.runtime
        first = instruction.operands[0] if instruction.operands else instruction
        if instruction.op == "store" and _is_zero(first):
            return self._clear(self._value(instruction.operands[1]), first.type)
        operands = [self._value(operand) for operand in instruction.operands]
        targets = [self._blocks[block] for block in instruction.blocks]
        match instruction.op:
            case "alloca":
                return alloca(builder, layout, ssa.pointee(instruction), name=name)
            case "new":
                size = runtime.usize(layout.alloc_size(ssa.pointee(instruction)))
                return runtime.call(builder, "calloc", runtime.usize(1), size)
            case "load":
                return self._load(instruction.type, operands[0], known_align(first, layout))
            case "store":
                align = known_align(instruction.operands[1], layout)
                store_member(builder, layout, first.type, operands[1], "", operands[0], align=align)
                return None
            case "field":
                return member_address(builder, layout, ssa.pointee(first), operands[0], detail)
            case "element" | "offset":
                indices = [0, operands[1]] if instruction.op == "element" else [operands[1]]
                return gep(
                    builder, ssa.pointee(first), operands[0], indices, name=name, layout=layout
                )
            case "check":
                message = f"{self._place}: error: this is out of bounds\n"
                holds, length = builder.icmp_unsigned(detail, *operands), len(_encoded(message))
                return runtime.require(builder, holds, self._string(message), length)
            case "build":
                return self._build(instruction, operands)
            case "variant":
                align = known_align(first, layout)
                return load_variant(builder, layout, ssa.pointee(first), operands[0], align=align)
            case "extract":
                align = layout.abi_align(first.type)
                return load_member(builder, layout, first.type, operands[0], detail, align=align)
            case "arithmetic":
                signed, unsigned, real = _OPERATIONS[detail]
                is_float = category(first.type, layout) == "float"
                operation = real if is_float else signed if self._has_sign(first) else unsigned
                return getattr(builder, operation)(*operands, name)
            case "compare" if category(first.type, layout) == "float":
                compare = builder.fcmp_unordered if detail == "!=" else builder.fcmp_ordered
                return compare(detail, *operands, name)
            case "compare":
                compare = builder.icmp_signed if self._has_sign(first) else builder.icmp_unsigned
                return compare(detail, *operands, name)
            case "cast":
                return self._cast(first, instruction.type, name)
            case "call":
                return call_c(builder, self._call_to(first), operands[0], operands[1:])
            case "launch":
                return runtime.call(builder, LAUNCH, *operands)
            case "print":
                return self._print(instruction.operands)
            case "thread_id":
                return builder.load(self._thread, name)
            case "switch_thread":
                return builder.store(builder.urem(operands[0], _I64(THREADS)), self._thread)
            case "phi":
                phi = builder.phi(self._type(instruction.type), name)
                for operand, source in zip(operands, targets, strict=True):
                    phi.add_incoming(operand, source)
                return phi
            case "jump":
                return builder.branch(*targets)
        return builder.cbranch(*operands, *targets)

    def _has_sign(self, value: ssa.Value) -> bool:
        return self._layout.type_layout(value.type).is_signed

    def _load(self, of: ts.Type, address: Any, align: int) -> Any:
        builder, layout = self._builder, self._layout
        value = load_member(builder, layout, of, address, "", align=align)
        if category(of, layout) not in _BY_ADDRESS:
            return value
        copy = alloca(builder, layout, of)
        store_member(builder, layout, of, copy, "", value, align=copy.align)
        return copy

    def _clear(self, address: Any, of: ts.Type) -> None:
        size, is_volatile = self.runtime.usize(self._layout.alloc_size(of)), ir.IntType(1)(0)
        memset = self.module.declare_intrinsic("llvm.memset", [_PTR, size.type])
        self._builder.call(memset, [address, ir.IntType(8)(0), size, is_volatile])

    def _zeros(self, of: ts.Type) -> Any:
        slot = alloca(self._builder, self._layout, of)
        self._clear(slot, of)
        return slot

    def _build(self, instruction: ssa.Instruction, items: list[Any]) -> Any:
        """The library knows where the parts and the tag go."""
        builder, layout, of = self._builder, self._layout, instruction.type
        slot, (paths, variant) = self._zeros(of), instruction.detail
        for path, item in zip(paths, items, strict=True):
            store_member(builder, layout, of, slot, path, item, align=slot.align)
        if variant:
            store_variant(builder, layout, of, slot, variant, align=slot.align)
        return slot

    def _cast(self, value: ssa.Value, to: ts.Type, name: str = "") -> Any:
        old, new = self._layout.type_layout(value.type), self._layout.type_layout(to)
        made, held = self._value(value), self._type(to)
        match old.category, new.category:
            case "pointer", _:
                # To LLVM all pointers are `ptr`. Only llvmlite tells them apart.
                return _Alias(_PTR, lambda: made)
            case "float", "float":
                operation = "fptrunc" if new.size < old.size else "fpext"
            case "float", _:
                operation = "fptosi" if new.is_signed else "fptoui"
            case _, "float":
                operation = "sitofp" if old.is_signed else "uitofp"
            case _:
                widen = "sext" if old.is_signed else "zext"
                operation = "trunc" if held.width < made.type.width else widen
        return getattr(self._builder, operation)(made, held, name)

    def _print(self, items: list[ssa.Value]) -> Any:
        formats, types, arguments = [], [], []
        of: ts.Type
        for item in items:
            ctx = item.type.context
            match category(item.type, self._layout):
                case "boolean":
                    words = self._string("true"), self._string("false")
                    value = self._builder.select(self._cast(item, ctx.i1), *words)
                    form, of = "%s", ctx.ptr
                case "integer":
                    form, of = "%lld" if self._has_sign(item) else "%llu", ctx.i64
                    value = self._cast(item, of)
                case "float":
                    form, of, value = "%g", ctx.f64, self._cast(item, ctx.f64)
                case _:
                    form, of, value = "%s", ctx.ptr, self._value(item)
            formats.append(form)
            types.append(of)
            arguments.append(value)
        text = self._string(" ".join(formats) + "\n")
        return self.runtime.call(self._builder, "printf", text, *arguments, extra=types)


def _name(symbol: ssa.Function | ssa.Global) -> str:
    is_from_c = isinstance(symbol, ssa.Global) and symbol.c_name
    return symbol.c_name if is_from_c else f"toy.{symbol.name}"


def _encoded(text: str) -> bytes:
    """A header's string, or a file's name, need not be UTF-8."""
    return text.encode(errors="surrogateescape")


def _is_zero(value: ssa.Value) -> bool:
    return isinstance(value, ssa.Literal) and value.value is None
