"""Finds what each kernel calls and which globals it uses, and refuses what a GPU cannot run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import typestore as ts
from toy.gpu.buffers import why_not_on_gpu
from toy.lexer import CompileError
from toy.ssa import Address, Function, Global, Instruction, Unit, Value, pointee
from toy.toy_types import show

_CPU_ONLY = {
    "new": "`new`",
    "print": "`print`",
    "check": "a slice",
    "launch": "`launch`",
    "thread_id": "`thread_id` or `run_on`",
}
# Which operand of an instruction is an address that the program itself never holds as a value.
_ADDRESS_AT = {"load": 0, "store": 1, "field": 0, "element": 0, "variant": 0}


@dataclass
class Kernel:
    function: Function
    # Its own function and all that it calls, by name, each after those that it calls.
    functions: dict[str, Function] = field(default_factory=dict)
    buffers: dict[str, Global] = field(default_factory=dict)


def find_kernels(units: list[Unit]) -> list[Kernel]:
    defined = {function.name: function for unit in units for function in unit.functions}
    return [_Checker(it, defined).check() for it in defined.values() if it.is_kernel]


def arguments_of(instruction: Instruction) -> list[Value]:
    """The operands, without a call's function and environment."""
    return instruction.operands[2 if instruction.op == "call" else 0 :]


def _instructions(function: Function) -> Iterator[Instruction]:
    return (it for block in function.blocks for it in block.instructions if it.op != "alloca")


class _Checker:
    def __init__(self, function: Function, defined: dict[str, Function]) -> None:
        self._kernel = Kernel(function)
        self._defined = defined
        # The calls that lead to the function at hand, and the instructions left in each caller.
        self._path = {function: _instructions(function)}

    def check(self) -> Kernel:
        while self._path:
            function, remaining = next(reversed(self._path.items()))
            instruction = next(remaining, None)
            if instruction is None:
                self._kernel.functions[function.name] = function
                self._path.popitem()
            elif problem := next(self._problems(instruction), None):
                message = f"a kernel cannot use {problem}"
                if function is not self._kernel.function:
                    callee_name = function.title or function.name
                    message += f"; the kernel {self._kernel.function.name} calls {callee_name}"
                raise CompileError(instruction.place or function.place, message)
            elif instruction.op == "call":
                callee = self._callee(instruction)
                if callee and callee.name not in self._kernel.functions:
                    self._path[callee] = _instructions(callee)
        return self._kernel

    def _callee(self, call: Instruction) -> Function | None:
        callee = call.operands[0]
        return self._defined.get(callee.name) if isinstance(callee, Function) else None

    def _problems(self, instruction: Instruction) -> Iterator[str]:
        op, place = instruction.op, instruction.place
        if op in _CPU_ONLY:
            # A closure's environment is made by `new` too.
            yield "a closure" if place and place.kind == "fn" else _CPU_ONLY[op]
        if op == "call":
            callee, called = self._callee(instruction), instruction.operands[0]
            if isinstance(called, Function) and called.c_name:
                yield f"the C function {called.c_name}"
            elif callee is None:
                yield "a closure"
            elif callee in self._path:
                names = [it.title or it.name for it in self._path]
                cycle = names[list(self._path).index(callee) :]
                yield f"recursion ({' → '.join([*cycle, cycle[0]])})"
        for position, operand in enumerate(arguments_of(instruction)):
            if position == _ADDRESS_AT.get(op):
                yield from self._address_problems(operand)
            else:
                yield from _type_problems(operand.type)
        if op in ("load", "cast"):
            yield from _type_problems(instruction.type)

    def _address_problems(self, address: Value) -> Iterator[str]:
        while isinstance(address, Address) and address.path:
            address = address.base
        if isinstance(address, Global):
            if address.is_thread_local:
                yield f"the thread-local {address.name}"
            for problem in _type_problems(pointee(address)):
                yield f"{problem}, the type of {address.name}"
            self._kernel.buffers.setdefault(address.name, address)
        elif not isinstance(address, Instruction):
            yield "a pointer"


def _type_problems(of: ts.Type) -> Iterator[str]:
    if reason := why_not_on_gpu(of):
        yield f"{reason}, as in {show(of)}"
