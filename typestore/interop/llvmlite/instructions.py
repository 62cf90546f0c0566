"""The instructions that the helpers emit, which count offsets and sizes in bytes.

Each is of llvmlite's class, but is made in one step. Its operands are checked already, and
llvmlite's own constructors would take most of a helper's time to check them again.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex

from llvmlite import ir
from llvmlite.ir.instructions import CallInstrAttributes, FastMathFlags

BIT, BYTE, INDEX, POINTER = ir.IntType(1), ir.IntType(8), ir.IntType(64), ir.PointerType()
_VOID = ir.VoidType()


def known_align(pointer: ir.Value) -> int:
    """The alignment of a `Ref` that a helper gave, or of a member's address within its pointee."""
    return getattr(pointer, "pointee_align", 1)


def pointer_in(space: int) -> ir.PointerType:
    return ir.PointerType(addrspace=space) if space else POINTER


def moved_to(builder: ir.IRBuilder, pointer: ir.Value, space: int) -> ir.Value:
    """The same address in another address space."""
    is_there = pointer.type.addrspace == space
    return pointer if is_there else builder.addrspacecast(pointer, pointer_in(space))


def resized(builder: ir.IRBuilder, integer: ir.Value, to: Any, is_signed: bool = False) -> ir.Value:
    extend = builder.sext if is_signed else builder.zext
    return (extend if to.width > integer.type.width else builder.trunc)(integer, to)


def _emit(
    made: Any,
    builder: ir.IRBuilder,
    result: ir.Type,
    operands: Sequence[ir.Value],
    facts: Mapping[str, Any] = {},
) -> None:
    made.parent = block = builder._block
    made.type, made.operands, made.metadata = result, operands, {**facts}
    made._name = block.scope.register("", True)
    builder._insert(made)  # llvmlite has no public way.


class Offset(ir.GEPInstr):  # type: ignore[misc]  # llvmlite has no annotations
    """An address within the same object, as C's `&pointer->member` is."""

    opname, flags, source_etype = "getelementptr", (), BYTE

    def __init__(self, builder: Any, pointer: Any, offset: int, result: Any, align: int) -> None:
        self.offset, self.pointee_align = offset, align
        # A constant may be null, as in `offsetof`, or a device's address. Neither is an object.
        self.inbounds = not isinstance(pointer, ir.Constant)
        _emit(self, builder, result, (pointer,))

    @property
    def pointer(self) -> ir.Value:
        return self.operands[0]

    @property
    def indices(self) -> list[ir.Constant]:
        return [INDEX(self.offset)]


def at_offset(builder: ir.IRBuilder, pointer: ir.Value, offset: int) -> ir.Value:
    """For an instruction of this module, which needs no pointee."""
    if not offset:
        return pointer
    return Offset(builder, pointer, offset, pointer_in(pointer.type.addrspace), 1)


class Load(ir.LoadInstr):  # type: ignore[misc]  # llvmlite has no annotations
    opname, flags = "load", ()

    def __init__(
        self, builder: Any, pointer: Any, result: Any, align: int, facts: Mapping[str, Any] = {}
    ) -> None:
        self.align = align
        _emit(self, builder, result, (pointer,), facts)


class Store(ir.StoreInstr):  # type: ignore[misc]  # llvmlite has no annotations
    opname, flags = "store", ()

    def __init__(self, builder: Any, value: Any, pointer: Any, align: int) -> None:
        self.align = align
        _emit(self, builder, _VOID, (value, pointer))


class _TerminatorLast(list[Any]):
    """Another builder may still stand where the block ended before a slot was added."""

    def insert(self, position: SupportsIndex, made: Any) -> None:
        is_last = isinstance(made, ir.Terminator | ir.Unreachable)
        super().insert(len(self) if is_last else position, made)


class Slot(ir.AllocaInstr):  # type: ignore[misc]  # llvmlite has no annotations
    """It lies in the entry block, so that one in a loop does not grow the stack."""

    def __init__(self, builder: Any, room: Any, result: Any, align: int, name: str = "") -> None:
        entry = builder.function.entry_basic_block
        ir.Instruction.__init__(self, entry, result, "alloca", (), name)
        self.align, self._room = align, room
        if builder.block is entry:
            builder._insert(self)
        else:
            # llvmlite's `goto_entry_block` would move the builder to the end of its own block.
            entry.instructions.insert(len(entry.instructions) - entry.is_terminated, self)
            if not entry.is_terminated and type(entry.instructions) is list:
                entry.instructions = _TerminatorLast(entry.instructions)

    @property
    def allocated_type(self) -> ir.Type:
        """What a plain `load` reads."""
        return self._room if self.type.is_opaque else self.type.pointee

    def descr(self, buf: list[str]) -> None:
        space = f", addrspace({self.type.addrspace})" if self.type.addrspace else ""
        metadata = self._stringify_metadata(leading_comma=True)
        buf.append(f"alloca {self._room}, align {self.align}{space}{metadata}")


class Invocation(ir.CallInstr):  # type: ignore[misc]  # llvmlite has no annotations
    """A call through any pointer. `words` has the attributes of the result and of each argument."""

    opname, flags, tail = "call", (), ""

    def __init__(
        self, builder: Any, signature: Any, operands: list[Any], words: Sequence[Sequence[str]]
    ) -> None:
        self._signature, self._words = signature, words
        self.cconv = getattr(operands[0], "calling_convention", "")
        self.attributes, self.fastmath = CallInstrAttributes(), FastMathFlags()
        self.arg_attributes: dict[int, Any] = {}
        _emit(self, builder, signature.return_type, operands)

    def descr(self, buf: list[str]) -> None:
        arguments = []
        for at, it in enumerate(self.args):
            added = self.arg_attributes[at]._to_list(it.type) if at in self.arg_attributes else ()
            words = [str(it.type), *self._words[at + 1], *added, it.get_reference()]
            arguments.append(" ".join(words))
        words = [self.tail, "call", *sorted(self.fastmath), self.cconv, *self._words[0]]
        words.append(str(self._signature if self._signature.var_arg else self.type))
        words += [
            f"{self.callee.get_reference()}({', '.join(arguments)})",
            *sorted(self.attributes),
        ]
        buf.append(" ".join(filter(None, words)) + self._stringify_metadata(leading_comma=True))
