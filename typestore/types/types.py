"""LLVM's kinds whose whole content is their key. Structs are in `structs.py`.

Each class says how its nodes are stored, spelled and rebuilt. `Context` has a maker for each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from typestore.engine.registry import register
from typestore.engine.states import BY_NAME, DEFINED
from typestore.engine.storage import Shape, state_of
from typestore.support.traversal import children_of, postorder
from typestore.types import sizedness
from typestore.types.node import Node
from typestore.types.spelling import brief, quote, separated, spell

if TYPE_CHECKING:
    from typestore.types.node import Context

FLOAT_WIDTHS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}
_MAX_DEFINITIONS_SHOWN = 50


class Type(Node):
    """A type. Its context makes it once, so `is`, `==` and `hash` all go by identity."""

    __slots__ = ()

    @property
    def children(self) -> tuple[Type, ...]:
        """The types that this one is made of, or points at, in the order of its spelling."""
        return self._children

    @property
    def is_sized(self) -> bool:
        """Whether it has a size, which may be a multiple of `vscale`."""
        return sizedness.is_sized(self)

    @property
    def is_scalable(self) -> bool:
        """Whether it is, or holds, a vector whose length is a multiple of `vscale`."""
        return sizedness.is_scalable(self)

    def __str__(self) -> str:
        return spell(self)

    def __format__(self, spec: str) -> str:
        """`f"{t:.80}"` cuts the spelling at 80 characters, and never works out the rest."""
        if spec[:1] == "." and spec[1:].isdecimal() and int(spec[1:]) > 3:
            return brief(self, int(spec[1:]))
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {brief(self, 160)}>"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """For IPython and Hypothesis: the type, and the body of each named type in it."""
        lines: list[str] = []
        for node in postorder([self], children_of):
            if line := node._definition():
                lines.append(line)
        shown = lines[::-1][:_MAX_DEFINITIONS_SHOWN]
        if len(lines) > len(shown):
            shown.append(f"and {len(lines) - len(shown):,} more")
        opening = f"<{type(self).__name__} {brief(self, 2000)}"
        with printer.group(2, opening, ">"):
            for position, line in enumerate(shown):
                printer.text(";" if position else " where")
                printer.breakable()
                printer.text(line)


_Types = Sequence[Type]


class IntegerType(Type):
    """`i32`: an integer of any width, with no sign."""

    __slots__ = ()
    __match_args__ = ("width",)

    @property
    def width(self) -> int:
        """The number of bits."""
        width: int = self._label
        return width

    def _shape(self) -> Shape:
        return ("integer", self._label)

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        return [f"i{self._label}"]

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        return context.integer(shape[1]) if len(shape) == 2 and not children else None


class KeywordType(Type):
    """What floats and special types share. A context has all of them from the start."""

    __slots__ = ()

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        return [self._label]

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        found = None if children else context._keywords.get(shape[-1])
        return found if found is not None and found._shape() == shape else None


class FloatType(KeywordType):
    """`half`, `bfloat`, `float`, `double`, `x86_fp80`, `fp128` or `ppc_fp128`."""

    __slots__ = ()
    __match_args__ = ("width",)

    @property
    def width(self) -> int:
        """The number of bits."""
        return FLOAT_WIDTHS[self._label]

    def _shape(self) -> Shape:
        return ("float", self._label)


class SpecialType(KeywordType):
    """`void`, `label`, `metadata`, `token` or `x86_amx`."""

    __slots__ = ()
    __match_args__ = ()

    def _shape(self) -> Shape:
        return ("special", self._label)


class PointerType(Type):
    """`ptr`, or with a pointee `%Node*`."""

    __slots__ = ()
    __match_args__ = ("pointee", "address_space")

    @property
    def pointee(self) -> Type | None:
        """What it points at, or None for `ptr`."""
        return self._children[0] if self._children else None

    @property
    def address_space(self) -> int:
        """0, unless the target has several kinds of memory."""
        address_space: int = self._label
        return address_space

    def _shape(self) -> Shape:
        return ("pointer", self._label)

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        space = f" addrspace({self._label})" if self._label else ""
        if self._children and not opaque_pointers:
            return [self._children[0], space + "*"]
        return ["ptr" + space]

    def _place(self, position: int) -> str:
        return "pointee"

    def _contained(self) -> Sequence[Node]:
        return ()

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        is_whole = len(shape) == 2 and len(children) <= 1
        return context.pointer(*children, address_space=shape[1]) if is_whole else None


class SequenceType(Type):
    """What arrays and vectors share."""

    __slots__ = ()
    __match_args__ = ("element", "count")

    @property
    def element(self) -> Type:
        """The type of each element."""
        element: Type = self._children[0]
        return element

    @property
    def count(self) -> int:
        """The number of elements; a scalable vector has `vscale` times as many."""
        count: int = self._label
        return count

    def _place(self, position: int) -> str:
        return "element"


class ArrayType(SequenceType):
    """`[4 x i32]`."""

    __slots__ = ()

    def _shape(self) -> Shape:
        return ("array", self._label)

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        return [f"[{self._label} x ", self._children[0], "]"]

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        is_whole = len(shape) == 2 and len(children) == 1
        return context.array(children[0], shape[1]) if is_whole else None


class VectorType(SequenceType):
    """`<4 x i32>` or `<vscale x 4 x i32>`."""

    __slots__ = ()

    def _shape(self) -> Shape:
        return ("vector", self._label, bool(self._flag))

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        return [f"<{'vscale x ' if self._flag else ''}{self._label} x ", self._children[0], ">"]

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        is_whole = len(shape) == 3 and len(children) == 1
        return context.vector(children[0], shape[1], scalable=shape[2]) if is_whole else None


class FunctionType(Type):
    """`i32 (ptr, ...)`."""

    __slots__ = ()
    __match_args__ = ("result", "params", "is_variadic")

    @property
    def result(self) -> Type:
        """The type that it returns."""
        result: Type = self._children[0]
        return result

    @property
    def params(self) -> tuple[Type, ...]:
        """The types of the fixed parameters."""
        return self._children[1:]

    @property
    def is_variadic(self) -> bool:
        """Whether more arguments may follow the fixed ones."""
        return bool(self._flag)

    def _shape(self) -> Shape:
        return ("function", bool(self._flag))

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        params = [*self._children[1:], "..."] if self._flag else self._children[1:]
        return [self._children[0], " (", *separated(params), ")"]

    def _place(self, position: int) -> str:
        return f"parameter {position - 1}" if position else "result"

    def _problems(self) -> Iterator[str]:
        for position, param in enumerate(self._children[1:]):
            if param._keying == BY_NAME and state_of(param) != DEFINED:
                yield (
                    f"parameter {position} of {brief(self)} is {brief(param)}, which has no "
                    "body; give it one, or pass a pointer"
                )

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        is_whole = len(shape) == 2 and len(children) >= 1
        return context.function(children[0], children[1:], variadic=shape[1]) if is_whole else None


class TargetType(Type):
    """`target("spirv.Image", float, 1)`: a type that only one back end understands."""

    __slots__ = ()
    __match_args__ = ("name", "type_params", "int_params")

    @property
    def name(self) -> str:
        """The name, by which LLVM picks the layout."""
        name: str = self._label[0]
        return name

    @property
    def type_params(self) -> tuple[Type, ...]:
        """The parameters that are types."""
        return self._children

    @property
    def int_params(self) -> tuple[int, ...]:
        """The parameters that are integers."""
        return tuple(self._label[1:])

    def _shape(self) -> Shape:
        return ("target", *self._label)

    def _pieces(self, opaque_pointers: bool) -> list[Node | str]:
        arguments = [quote(self.name), *self._children, *map(str, self.int_params)]
        return ["target(", *separated(arguments), ")"]

    def _place(self, position: int) -> str:
        return f"parameter {position}"

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: _Types, _: object) -> Type | None:
        return context.target(shape[1], children, shape[2:]) if len(shape) >= 2 else None


register("integer", IntegerType)
register("float", FloatType)
register("special", SpecialType)
register("pointer", PointerType)
register("array", ArrayType)
register("vector", VectorType)
register("function", FunctionType)
register("target", TargetType)
