"""Stage 7: the SSA form to one LLVM module, through llvmlite's own IRBuilder."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from llvmlite import ir

import typestore as ts
from toy import ssa
from toy.debugging import DebugInfo
from toy.externs import define_callback, define_extern, to_memory
from toy.lexer import CompileError, Token
from toy.thread_locals import THREADS
from toy.toy_types import category
from typestore import data
from typestore.interop.llvmlite import (
    alloca,
    define_global,
    gep,
    load_variant,
    member_address,
    store_member,
    store_variant,
    to_llvmlite,
)

LAUNCH = "launch.kernel"

_I32, _I64, _PTR = ir.IntType(32), ir.IntType(64), ir.PointerType()
_KERNEL = ir.FunctionType(ir.VoidType(), [_PTR, _I64])
# For signed integers, unsigned ones, and floats.
_OPERATIONS = {
    "+": ("add", "add", "fadd"),
    "-": ("sub", "sub", "fsub"),
    "*": ("mul", "mul", "fmul"),
    "/": ("sdiv", "udiv", "fdiv"),
    "%": ("srem", "urem", "frem"),
}


def to_llvm(units: list[ssa.Unit], *, define_launch: bool = True, debug: bool = False) -> str:
    """A module with a `main` that calls the toy's. It needs only libc, if it defines `launch`."""
    backend = _Backend(units[-1], debug)
    if define_launch:
        backend.define_launch()
    for unit in units:
        backend.add(unit)
    backend.add_main()
    return str(backend.module)


class _Backend:
    def __init__(self, root: ssa.Unit, debug: bool) -> None:
        self.module = module = ir.Module("toy", context=ir.Context())
        self._abi, self._layout = root.abi, root.layout
        self._usize = usize = self._type(data.Int(root.ctx, None, signed=False))
        self._printf = ir.Function(module, ir.FunctionType(_I32, [_PTR], var_arg=True), "printf")
        self._calloc = ir.Function(module, ir.FunctionType(_PTR, [usize, usize]), "calloc")
        self._memset = module.declare_intrinsic("llvm.memset", [_PTR, usize])
        self._flush = ir.Function(module, ir.FunctionType(_I32, [_PTR]), "fflush")
        self._launch = ir.Function(
            module, ir.FunctionType(ir.VoidType(), [_KERNEL.as_pointer(), _I64]), LAUNCH
        )
        # Stands for the register that holds the hardware thread's id.
        self._thread = define_global(module, root.abi, root.ctx.i64, "thread.id", 0)
        self._debug = DebugInfo(module, root.layout, root) if debug else None
        self._strings: dict[str, Any] = {}
        self._values: dict[ssa.Value, Any] = {}
        self._blocks: dict[ssa.Block, Any] = {}
        self._builder = ir.IRBuilder()
        # For errors in a constant.
        self._place = Token("", "", "", 1, 1)

    def add(self, unit: ssa.Unit) -> None:
        # `link` has made sure that the files agree, so their structs meet by name in llvmlite.
        for symbol in unit.symbols.values():
            if _name(symbol) not in self.module.globals:
                make = ir.Function if isinstance(symbol, ssa.Function) else ir.GlobalVariable
                made = make(self.module, self._type(ssa.pointee(symbol)), _name(symbol))
                if isinstance(symbol, ssa.Function) and symbol.c_name:
                    define_extern(made, self._abi, symbol)
        for variable in unit.globals:
            if variable.initializer is not None:
                self._add_global(variable, variable.initializer)
        for function in unit.functions:
            self._add_function(function)

    def _add_global(self, variable: ssa.Global, first: ssa.Value) -> None:
        made, self._place = self.module.globals[_name(variable)], variable.place
        if _is_zero(first):
            made.initializer = self._value(first)
        else:
            self._define(made.name, first)
        if self._debug:
            self._debug.add_global(variable, made)

    def _add_function(self, function: ssa.Function) -> None:
        builder, debug, made = self._builder, self._debug, self._value(function)
        self._blocks = {it: made.append_basic_block(it.name) for it in function.blocks}
        if debug:
            debug.enter(function, made)
        for block in function.blocks:
            builder.position_at_end(self._blocks[block])
            for instruction in block.instructions:
                self._place = instruction.place or function.place
                if debug:
                    builder.debug_metadata = debug.location(instruction.place, instruction.scope)
                self._values[instruction] = self._instruction(instruction)
                if debug and instruction.declares:
                    debug.declare(builder, instruction.declares, self._values[instruction])

    def add_main(self) -> None:
        main = ir.Function(self.module, ir.FunctionType(_I32, []), "main")
        builder = ir.IRBuilder(main.append_basic_block())
        builder.call(self.module.globals["toy.main"], [_PTR(None)])
        builder.call(self._flush, [_PTR(None)])
        builder.ret(_I32(0))

    def define_launch(self) -> None:
        """On the CPU, a launch is a loop that calls the kernel."""
        kernel, count = self._launch.args
        entry, loop, done = (self._launch.append_basic_block() for _ in range(3))
        builder = ir.IRBuilder(entry)
        builder.cbranch(builder.icmp_signed(">", count, _I64(0)), loop, done)
        builder.position_at_end(loop)
        index = builder.phi(_I64)
        builder.call(kernel, [_PTR(None), index])
        following = builder.add(index, _I64(1))
        index.add_incoming(_I64(0), entry)
        index.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("<", following, count), loop, done)
        ir.IRBuilder(done).ret_void()

    def _type(self, of: ts.Type) -> Any:
        return to_llvmlite(of, self.module.context, layout=self._layout)

    def _value(self, value: ssa.Value) -> Any:
        match value:
            case ssa.Literal(value=str(text)):
                return self._string(text)
            case ssa.Literal():
                return ir.Constant(self._type(value.type), value.value)
            case ssa.Aggregate():
                stored = self._define(self.module.get_unique_name("constant"), value)
                stored.global_constant, stored.linkage = True, "private"
                return self._builder.load(stored, typ=self._type(value.type))
            case ssa.Function():
                return self.module.globals[_name(value)]
            case ssa.Global():
                return _untyped(self.module.globals[_name(value)])
            case ssa.CallbackAddress(function=function):
                return _untyped(define_callback(self._value(function), self._abi, function))
            case ssa.Address(base=base, path=""):
                return self._value(base)
            case ssa.Address(base=base, path=path):
                bits = self._layout.type_layout(ssa.pointee(base)).member(path).offset_in_bits
                moved = (
                    f"getelementptr (i8, ptr {self._value(base).get_reference()}, i64 {bits // 8})"
                )
                return ir.FormattedConstant(_PTR, moved)
            case ssa.Parameter():
                return self._builder.function.args[value.index]
            case ssa.Instruction() if value not in self._values:
                # It is defined further down, so for now it is only a name.
                return ir.FormattedConstant(self._type(value.type), f'%"{value.name}"')
        return self._values[value]

    def _define(self, name: str, constant: ssa.Value) -> Any:
        try:
            return define_global(self.module, self._abi, constant.type, name, self._plain(constant))
        except (ts.InvalidValueError, ts.LimitError) as error:
            raise CompileError(self._place, str(error)) from None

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
            encoded = bytearray(text.encode() + b"\0")
            constant = ir.Constant(ir.ArrayType(ir.IntType(8), len(encoded)), encoded)
            variable = ir.GlobalVariable(self.module, constant.type, f"string.{len(self._strings)}")
            variable.initializer, variable.global_constant = constant, True
            self._strings[text] = _untyped(variable)
        return self._strings[text]

    def _instruction(self, instruction: ssa.Instruction) -> Any:
        builder, name, detail = self._builder, instruction.name, instruction.detail
        result, layout = self._type(instruction.type), self._layout
        # A constant may need a load, and nothing can stand before a phi.
        with builder.goto_entry_block() if instruction.op == "phi" else nullcontext():
            operands = [self._value(operand) for operand in instruction.operands]
        targets = [self._blocks[block] for block in instruction.blocks]
        first = instruction.operands[0] if operands else instruction
        is_float = category(first.type, layout) == "float"
        # Any address may lie in a packed struct, so no load or store claims to be aligned.
        match instruction.op:
            case "alloca":
                return alloca(builder, layout, ssa.pointee(instruction), name=name)
            case "new":
                size = self._usize(layout.alloc_size(ssa.pointee(instruction)))
                return builder.call(self._calloc, [self._usize(1), size], name)
            case "load":
                return builder.load(operands[0], name, align=1, typ=result)
            case "store" if _is_zero(first):
                return self._clear(operands[1], first.type)
            case "store":
                return builder.store(*operands, align=1)
            case "field":
                return member_address(builder, layout, ssa.pointee(first), operands[0], detail)
            case "element":
                array, indices = ssa.pointee(first), [0, operands[1]]
                return gep(builder, array, operands[0], indices, name=name, layout=layout)
            case "build":
                return builder.load(self._build(instruction, operands), name, typ=result)
            case "variant":
                return load_variant(builder, layout, ssa.pointee(first), operands[0])
            case "extract":
                return _retyped(builder.extract_value(*operands, detail, name), result)
            case "arithmetic":
                signed, unsigned, real = _OPERATIONS[detail]
                operation = real if is_float else signed if self._has_sign(first) else unsigned
                return getattr(builder, operation)(*operands, name)
            case "compare" if is_float:
                compare = builder.fcmp_unordered if detail == "!=" else builder.fcmp_ordered
                return compare(detail, *operands, name)
            case "compare":
                compare = builder.icmp_signed if self._has_sign(first) else builder.icmp_unsigned
                return compare(detail, *operands, name)
            case "cast":
                return self._cast(first, instruction.type, name)
            case "call":
                return builder.call(operands[0], operands[1:], name)
            case "launch":
                return builder.call(self._launch, operands)
            case "print":
                return self._print(instruction.operands)
            case "thread_id":
                return builder.load(self._thread, name)
            case "switch_thread":
                return builder.store(builder.urem(operands[0], _I64(THREADS)), self._thread)
            case "phi":
                phi = builder.phi(result, name)
                for operand, source in zip(operands, targets, strict=True):
                    phi.add_incoming(operand, source)
                return phi
            case "jump":
                return builder.branch(*targets)
            case "branch":
                return builder.cbranch(*operands, *targets)
        return builder.ret(*operands) if operands else builder.ret_void()

    def _has_sign(self, value: ssa.Value) -> bool:
        return self._layout.type_layout(value.type).is_signed

    def _clear(self, address: Any, of: ts.Type) -> Any:
        size, is_volatile = self._usize(self._layout.alloc_size(of)), ir.IntType(1)(0)
        return self._builder.call(self._memset, [address, ir.IntType(8)(0), size, is_volatile])

    def _build(self, instruction: ssa.Instruction, items: list[Any]) -> Any:
        """A stack slot that holds the aggregate. The library knows where its parts and tag go."""
        builder, layout, of = self._builder, self._layout, instruction.type
        slot, (paths, variant) = alloca(builder, layout, of), instruction.detail
        self._clear(slot, of)
        for path, item, operand in zip(paths, items, instruction.operands, strict=True):
            item = to_memory(builder, self._abi, item, operand.type)
            store_member(builder, layout, of, slot, path, item)
        if variant:
            store_variant(builder, layout, of, slot, variant)
        return slot

    def _cast(self, value: ssa.Value, to: ts.Type, name: str = "") -> Any:
        old, new = self._layout.type_layout(value.type), self._layout.type_layout(to)
        made, held = self._value(value), self._type(to)
        match old.category, new.category:
            case "pointer", _:
                return _retyped(gep(self._builder, to.context.i8, made, [0], name=name), held)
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
        formats, arguments = [], []
        for item in items:
            ctx = item.type.context
            match category(item.type, self._layout):
                case "boolean":
                    words = self._string("true"), self._string("false")
                    form, value = "%s", self._builder.select(self._cast(item, ctx.i1), *words)
                case "integer":
                    form = "%lld" if self._has_sign(item) else "%llu"
                    value = self._cast(item, ctx.i64)
                case "float":
                    form, value = "%g", self._cast(item, ctx.f64)
                case _:
                    form, value = "%s", self._value(item)
            formats.append(form)
            arguments.append(value)
        return self._builder.call(
            self._printf, [self._string(" ".join(formats) + "\n"), *arguments]
        )


def _name(symbol: ssa.Function | ssa.Global) -> str:
    is_from_c = isinstance(symbol, ssa.Global) and symbol.c_name
    return symbol.c_name if is_from_c else f"toy.{symbol.name}"


def _is_zero(value: ssa.Value) -> bool:
    return isinstance(value, ssa.Literal) and value.value is None


def _untyped(symbol: Any) -> Any:
    return ir.FormattedConstant(_PTR, symbol.get_reference())


def _retyped(pointer: Any, to: Any) -> Any:
    """To LLVM all pointers are `ptr`. Only llvmlite needs to be told what this one points at."""
    pointer.type = to
    return pointer
