"""Makes the ctypes class for a type."""

from __future__ import annotations

import ctypes
from typing import Any

from typestore.core.checks import require
from typestore.core.memos import Memo, memo_for
from typestore.core.paths import path_to
from typestore.core.structs import StructType
from typestore.core.traversal import children_of, cycles, postorder
from typestore.core.types import ArrayType, FunctionType, PointerType, Type
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.interop.ctypes.derived import function_class, pointer_class
from typestore.interop.ctypes.scalars import BY_SHAPE
from typestore.interop.records import Unfolding, field_names
from typestore.layout.data_layout import DataLayout
from typestore.layout.measuring import unsized


def to_ctypes(t: Type) -> Any:
    """The ctypes class for a type, the same one each time; None for `void`.

    Integers are signed. A function, and a pointer to one, is a `CFUNCTYPE`. A struct with no body
    can be pointed at, and is completed by a later call.
    """
    require(t, Type, "the type")
    with t.context._lock:
        settled = memo_for(t.context, "ctypes")
        if t not in settled:
            met = postorder([t], lambda node: () if node in settled else node.children)
            reached = [node for node in met if node not in settled]
            _Exporter(t, settled).export(reached)
            settled.keep(dict.fromkeys(reached), children_of)
        if isinstance(t, StructType) and t.is_opaque:
            raise unsized(t)
        return t.context._cache("ctypes")[t]


class _Exporter:
    def __init__(self, root: Type, settled: Memo) -> None:
        self._root = root
        self._settled = settled
        self._layout = DataLayout.host()
        self._classes: dict[Type, Any] = root.context._cache("ctypes")
        # A refusal is final: the class may be half made, and others may already point at it.
        self._refused: dict[Type, str] = root.context._cache("ctypes refusals")
        self._untyped: set[Type] = set()

    def export(self, reached: list[Type]) -> None:
        # ctypes can point at an incomplete struct, but not at an array of one.
        for group in list(cycles(reached, self._unsettled_needs)):
            self._untyped.update(node for node in group if isinstance(node, PointerType))
        unfolding = Unfolding("ctypes", self._root.context._cache("ctypes unfolding"))
        ordered = list(postorder(reached, self._unsettled_needs))
        for node in ordered:
            if isinstance(node, StructType | ArrayType) and node.children:
                self._layout.alloc_size(node)
            for child in node.children if isinstance(node, FunctionType) else ():
                if isinstance(child, StructType):
                    self._layout.alloc_size(child)
            unfolding.admit(node, self._needed_first(node))
        for node in reached:
            if isinstance(node, StructType) and node not in self._classes:
                self._classes[node] = _incomplete_class(node)
        for node in ordered:
            if node not in self._refused:
                try:
                    self._convert(node)
                except (
                    AttributeError,
                    OverflowError,
                    TypeError,
                    ValueError,
                    ctypes.ArgumentError,
                ) as error:
                    self._refused[node] = (
                        str(error) if type(error) is ValueError else f"says: {error}"
                    )
            if node in self._refused:
                path = path_to([self._root], node, children_of)
                raise UnsupportedTypeError(f"cannot convert {path}: ctypes {self._refused[node]}")

    def _unsettled_needs(self, node: Type) -> list[Type]:
        return [it for it in self._needed_first(node) if it not in self._settled]

    def _needed_first(self, node: Type) -> list[Type]:
        if node in self._untyped:
            return []
        may_be_incomplete = isinstance(node, PointerType | FunctionType)
        return [
            it for it in node.children if not (may_be_incomplete and isinstance(it, StructType))
        ]

    def _convert(self, node: Type) -> None:
        if isinstance(node, StructType):
            if hasattr(self._classes[node], "_fields_"):
                self._add_new_names(node)
            elif not node.is_opaque:
                self._complete(node)
        elif node not in self._classes:
            made = self._make(node)
            if node.is_sized:
                self._check(node, made)
            self._classes[node] = made

    def _make(self, node: Type) -> Any:
        classes = self._classes
        if isinstance(node, PointerType):
            if node.pointee is None or node in self._untyped:
                return ctypes.c_void_p
            if isinstance(node.pointee, FunctionType):
                return classes[node.pointee]
            return pointer_class(node.context, classes[node.pointee])
        if isinstance(node, ArrayType):
            return classes[node.element] * node.count
        if isinstance(node, FunctionType):
            if node.is_variadic:
                raise ValueError("has no variadic function types")
            result, *params = [classes[child] for child in node.children]
            return function_class(node.context, result, tuple(params))
        if node._shape() not in BY_SHAPE:
            raise ValueError("has no such type")
        return BY_SHAPE[node._shape()]

    def _complete(self, struct: StructType) -> None:
        made = self._classes[struct]
        names = field_names(struct)
        for name in names:
            if name.startswith("_") and name.endswith("_") and len(name) > 2:
                raise ValueError(f"keeps names such as {name!r} for itself")
        if struct.is_packed:
            made._pack_, made._layout_ = 1, "ms"
        made._fields_ = [(n, self._classes[it]) for n, it in zip(names, struct.body, strict=True)]
        offsets = tuple([getattr(made, name).offset for name in names])
        wanted = self._layout.struct_layout(struct).offsets
        if offsets != wanted:
            raise ValueError(f"gives it offsets {offsets[:20]}, and LLVM {wanted[:20]}")
        self._check(struct, made)

    def _add_new_names(self, struct: StructType) -> None:
        """`_fields_` is final, so a name that a field has got since is a second way to it."""
        made = self._classes[struct]
        for name, index in (struct._field_names or {}).items():
            if not hasattr(made, name):
                setattr(made, name, getattr(made, made._fields_[index][0]))

    def _check(self, node: Type, made: Any) -> None:
        size, wanted = ctypes.sizeof(made), self._layout.alloc_size(node)
        if size != wanted:
            raise ValueError(f"gives it {size} bytes, and LLVM {wanted}")


def _incomplete_class(struct: StructType) -> Any:
    name = printable(struct.name or "struct")
    made = type(name, (ctypes.Structure,), {"_llvm_name_": struct.name})
    # A pointer class copies the description of its pointee, so it is made while that is empty.
    pointer_class(struct.context, made)
    return made
