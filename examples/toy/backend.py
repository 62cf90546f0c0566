"""Stage 7: the SSA form to one LLVM module, through llvmlite's own IRBuilder."""

from __future__ import annotations

from typing import Any

from llvmlite import binding, ir

import typestore as ts
from toy import ssa
from toy.externs import define_callback, define_extern
from toy.thread_locals import THREADS
from toy.toy_types import LAYOUT, closure_type
from typestore.interop.llvmlite import gep, to_llvmlite

LAUNCH = "launch.kernel"

_I32, _I64, _PTR = ir.IntType(32), ir.IntType(64), ir.PointerType()
_KERNEL = ir.FunctionType(ir.VoidType(), [_PTR, _I64])
_INTEGER_OPS = {"+": "add", "-": "sub", "*": "mul", "/": "sdiv", "%": "srem"}
_FLOAT_OPS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv", "%": "frem"}


def to_llvm(units: list[ssa.Unit], *, define_launch: bool = True) -> str:
    """A module with a `main` that calls the toy's. It needs only libc, if it defines `launch`."""
    backend = _Backend()
    if define_launch:
        backend.define_launch()
    for unit in units:
        backend.add(unit)
    backend.add_main()
    return str(backend.module)


class _Backend:
    def __init__(self) -> None:
        self.module = module = ir.Module("toy", context=ir.Context())
        module.triple, module.data_layout = binding.get_process_triple(), str(LAYOUT)
        self._printf = ir.Function(module, ir.FunctionType(_I32, [_PTR], var_arg=True), "printf")
        self._calloc = ir.Function(module, ir.FunctionType(_PTR, [_I64, _I64]), "calloc")
        self._memset = ir.Function(module, ir.FunctionType(_PTR, [_PTR, _I32, _I64]), "memset")
        self._flush = ir.Function(module, ir.FunctionType(_I32, [_PTR]), "fflush")
        self._launch = ir.Function(
            module, ir.FunctionType(ir.VoidType(), [_KERNEL.as_pointer(), _I64]), LAUNCH
        )
        # Stands for the register that holds the hardware thread's id.
        self._thread = ir.GlobalVariable(module, _I64, "thread.id")
        self._thread.initializer = _I64(0)
        self._strings: dict[str, Any] = {}
        self._values: dict[ssa.Value, Any] = {}
        self._blocks: dict[ssa.Block, Any] = {}
        self._builder = ir.IRBuilder()

    def add(self, unit: ssa.Unit) -> None:
        # `link` has made sure that the files agree, so their structs meet by name in llvmlite.
        for name, symbol in unit.symbols.items():
            if f"toy.{name}" not in self.module.globals:
                make = ir.Function if isinstance(symbol, ssa.Function) else ir.GlobalVariable
                made = make(self.module, self._type(ssa.pointee(symbol)), f"toy.{name}")
                if isinstance(symbol, ssa.Function) and symbol.is_extern:
                    define_extern(made, closure_type(symbol.signature), name)
        for variable in unit.globals:
            if variable.initializer is not None:
                self._value(variable).initializer = self._value(variable.initializer)
        for function in unit.functions:
            target = self._value(function)
            self._blocks = {it: target.append_basic_block(it.name) for it in function.blocks}
            for block in function.blocks:
                self._builder.position_at_end(self._blocks[block])
                for instruction in block.instructions:
                    self._values[instruction] = self._instruction(instruction)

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
        return to_llvmlite(of, self.module.context)

    def _value(self, value: ssa.Value) -> Any:
        match value:
            case ssa.Literal(value=str(text)):
                return self._string(text)
            case ssa.Literal():
                return ir.Constant(self._type(value.type), value.value)
            case ssa.Aggregate():
                items = [self._value(item) for item in value.items]
                return ir.Constant(self._type(value.type), items or None)
            case ssa.Global() | ssa.Function():
                return self.module.globals[f"toy.{value.name}"]
            case ssa.CallbackAddress(function=function):
                return define_callback(self._value(function), closure_type(function.signature))
            case ssa.Address():
                step = _I64(value.step) if isinstance(value.step, int) else _I32(value.step.index)
                return self._value(value.base).gep([_I64(0), step])
            case ssa.Parameter():
                return self._builder.function.args[value.index]
            case ssa.Instruction() if value not in self._values:
                # It is defined further down, so for now it is only a name.
                return ir.FormattedConstant(self._type(value.type), f'%"{value.name}"')
        return self._values[value]

    def _string(self, text: str) -> Any:
        if text not in self._strings:
            data = bytearray(text.encode() + b"\0")
            constant = ir.Constant(ir.ArrayType(ir.IntType(8), len(data)), data)
            variable = ir.GlobalVariable(self.module, constant.type, f"string.{len(self._strings)}")
            variable.initializer, variable.global_constant = constant, True
            self._strings[text] = variable
        return self._strings[text]

    def _instruction(self, instruction: ssa.Instruction) -> Any:
        builder, name, detail = self._builder, instruction.name, instruction.detail
        result = self._type(instruction.type)
        operands = [self._value(operand) for operand in instruction.operands]
        targets = [self._blocks[block] for block in instruction.blocks]
        first = instruction.operands[0] if operands else instruction
        is_float = isinstance(first.type, ts.FloatType)
        # Any address may lie in a packed struct, so no load or store claims to be aligned.
        match instruction.op:
            case "alloca":
                return builder.alloca(self._type(ssa.pointee(instruction)), name=name)
            case "new":
                size = LAYOUT.alloc_size(ssa.pointee(instruction))
                return _retyped(builder.call(self._calloc, [_I64(1), _I64(size)], name), result)
            case "load":
                return builder.load(operands[0], name, align=1, typ=result)
            case "store" if isinstance(first, ssa.Literal) and first.value is None:
                size = _I64(LAYOUT.alloc_size(first.type))
                return builder.call(self._memset, [operands[1], _I32(0), size])
            case "store":
                return builder.store(*operands, align=1)
            case "field" | "element":
                step = detail if instruction.op == "field" else operands[1]
                return gep(builder, ssa.pointee(first), operands[0], [0, step], name=name)
            case "insert":
                return builder.insert_value(*operands, detail, name)
            case "extract":
                return builder.extract_value(*operands, detail, name)
            case "arithmetic":
                operation = (_FLOAT_OPS if is_float else _INTEGER_OPS)[detail]
                return getattr(builder, operation)(*operands, name)
            case "compare" if is_float:
                compare = builder.fcmp_unordered if detail == "!=" else builder.fcmp_ordered
                return compare(detail, *operands, name)
            case "compare":
                return builder.icmp_signed(detail, *operands, name)
            case "cast":
                return self._cast(operands[0], first.type, instruction.type, name)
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

    def _cast(self, value: Any, source: ts.Type, to: ts.Type, name: str = "") -> Any:
        match source, to:
            case ts.IntegerType(width=old), ts.IntegerType(width=new):
                operation = "trunc" if new < old else "zext" if old == 1 else "sext"
            case ts.FloatType(width=old), ts.FloatType(width=new):
                operation = "fptrunc" if new < old else "fpext"
            case ts.IntegerType(width=old), _:
                operation = "uitofp" if old == 1 else "sitofp"
            case ts.FloatType(), _:
                operation = "fptosi"
            case _:
                same = gep(self._builder, source.context.i8, value, [0], name=name)
                return _retyped(same, self._type(to))
        return getattr(self._builder, operation)(value, self._type(to), name)

    def _print(self, items: list[ssa.Value]) -> Any:
        formats, arguments = [], []
        for item in items:
            ctx, value = item.type.context, self._value(item)
            if item.type is ctx.i1:
                words = [
                    self._string(word).bitcast(ir.IntType(8).as_pointer())
                    for word in ("true", "false")
                ]
                form, value = "%s", self._builder.select(value, *words)
            elif isinstance(item.type, ts.IntegerType):
                form, value = "%lld", self._cast(value, item.type, ctx.i64)
            elif isinstance(item.type, ts.FloatType):
                form, value = "%g", self._cast(value, item.type, ctx.f64)
            else:
                form = "%s"
            formats.append(form)
            arguments.append(value)
        return self._builder.call(
            self._printf, [self._string(" ".join(formats) + "\n"), *arguments]
        )


def _retyped(pointer: Any, to: Any) -> Any:
    """To LLVM all pointers are `ptr`. Only llvmlite needs to be told what this one points at."""
    pointer.type = to
    return pointer
