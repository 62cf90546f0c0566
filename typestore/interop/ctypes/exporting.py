"""Makes the ctypes class for a type."""

from __future__ import annotations

import ctypes
from typing import Any

from typestore.c import CType
from typestore.engine.memos import Cache, Memo
from typestore.engine.storage import shape_of
from typestore.engine.uniquer import lock_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.interop.ctypes.c_exporting import c_to_ctypes
from typestore.interop.ctypes.derived import function_class, pointer_class
from typestore.interop.ctypes.scalars import BY_SHAPE
from typestore.interop.records import Unfolding, field_names
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.support.traversal import cycles, postorder, postorder_outside
from typestore.types.llvm_form import form_depends_on, llvm_children, llvm_form, require_lowering
from typestore.types.paths import path_to
from typestore.types.sizedness import unsized
from typestore.types.structs import StructType, field_names_of
from typestore.types.types import ArrayType, FunctionType, PointerType, Type

_CLASSES: Cache[Type, Any] = Cache()
# A refusal is final: the class may be half made, and others may already point at it.
_REFUSALS: Cache[Type, str] = Cache()
_UNFOLDED: Cache[Type, tuple[int, int]] = Cache()
# The types whose classes need no more work.
_SETTLED: Memo[Type, None] = Memo("ctypes")


def to_ctypes(t: Type) -> Any:
    """The ctypes class for a type, the same one each time; None for `void`.

    Integers are signed. A function, and a pointer to one, is a `CFUNCTYPE`. A struct with no body
    can be pointed at, and is completed by a later call. It also takes the types of `typestore.c`,
    and only those say how C passes a struct by value.

    >>> import typestore as ts
    >>> to_ctypes(ts.Context().f64)
    <class 'ctypes.c_double'>
    """
    require(t, Type, "the type")
    if isinstance(t, CType):
        return c_to_ctypes(t)
    with lock_of(t.context):
        t = llvm_form(t)
        settled = _SETTLED.of(t.context)
        if t not in settled:
            reached = postorder_outside(settled, [t], llvm_children)
            require_lowering([t], reached, lambda it: () if it in settled else llvm_children(it))
            _Exporter(t).export(reached)
            _SETTLED.keep(t.context, dict.fromkeys(reached), form_depends_on)
        if isinstance(t, StructType) and t.is_opaque:
            raise unsized(t)
        return _CLASSES.of(t.context)[t]


class _Exporter:
    def __init__(self, root: Type) -> None:
        self._root = root
        self._settled = _SETTLED.of(root.context)
        self._layout = DataLayout.host()
        self._classes = _CLASSES.of(root.context)
        self._refused = _REFUSALS.of(root.context)
        self._untyped: set[Type] = set()

    def export(self, reached: list[Type]) -> None:
        # ctypes can point at an incomplete struct, but not at an array of one.
        for group in list(cycles(reached, self._unsettled_needs)):
            self._untyped.update(node for node in group if isinstance(node, PointerType))
        unfolding = Unfolding("ctypes", _UNFOLDED.of(self._root.context))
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
                path = path_to([self._root], node, llvm_children)
                raise UnsupportedTypeError(f"cannot convert {path}: ctypes {self._refused[node]}")

    def _unsettled_needs(self, node: Type) -> list[Type]:
        return [it for it in self._needed_first(node) if it not in self._settled]

    def _needed_first(self, node: Type) -> list[Type]:
        if node in self._untyped:
            return []
        may_be_incomplete = isinstance(node, PointerType | FunctionType)
        return [
            it
            for it in llvm_children(node)
            if not (may_be_incomplete and isinstance(it, StructType))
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
        if shape_of(node) not in BY_SHAPE:
            raise ValueError("has no such type")
        return BY_SHAPE[shape_of(node)]

    def _complete(self, struct: StructType) -> None:
        made = self._classes[struct]
        names = field_names(struct)
        for name in names:
            if name.startswith("_") and name.endswith("_") and len(name) > 2:
                raise ValueError(f"keeps names such as {name!r} for itself")
        if struct.is_packed:
            made._pack_, made._layout_ = 1, "ms"
        made._fields_ = [
            (n, self._classes[it]) for n, it in zip(names, llvm_children(struct), strict=True)
        ]
        offsets = tuple([getattr(made, name).offset for name in names])
        wanted = self._layout.struct_layout(struct).offsets
        if offsets != wanted:
            raise ValueError(f"gives it offsets {offsets[:20]}, and LLVM {wanted[:20]}")
        self._check(struct, made)

    def _add_new_names(self, struct: StructType) -> None:
        """`_fields_` is final, so a name that a field has got since is a second way to it."""
        made = self._classes[struct]
        if [it for _, it in made._fields_] != [self._classes[it] for it in llvm_children(struct)]:
            raise ValueError("cannot change a class, and a field has been lowered anew since")
        for name, index in (field_names_of(struct) or {}).items():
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
