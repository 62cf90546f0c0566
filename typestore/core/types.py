"""The types whose whole content is their key. Structs are in `structs.py`."""

from __future__ import annotations

from typestore.core import sizedness, spelling
from typestore.core.nodes import Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typestore.core.nodes import Shape


class Type(Node):
    """An LLVM type. Its context makes it once, so `is`, `==` and `hash` all go by identity."""

    __slots__ = ("_roles",)

    if TYPE_CHECKING:
        _children: tuple[Type, ...]
        _roles: int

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
        return spelling.spell(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {spelling.brief(self, 160)}>"


class IntegerType(Type):
    """`i32`: an integer of any width, with no sign."""

    __slots__ = ("_width",)

    if TYPE_CHECKING:
        _width: int

    @property
    def width(self) -> int:
        """The number of bits."""
        return self._width

    def _shape(self) -> Shape:
        return ("integer", self._width)


class FloatType(Type):
    """`half`, `bfloat`, `float`, `double`, `x86_fp80`, `fp128` or `ppc_fp128`."""

    __slots__ = ("_keyword", "_width")

    if TYPE_CHECKING:
        _keyword: str
        _width: int

    @property
    def width(self) -> int:
        """The number of bits."""
        return self._width

    def _shape(self) -> Shape:
        return ("float", self._keyword)


class SpecialType(Type):
    """`void`, `label`, `metadata`, `token` or `x86_amx`."""

    __slots__ = ("_keyword",)

    if TYPE_CHECKING:
        _keyword: str

    def _shape(self) -> Shape:
        return ("special", self._keyword)


class PointerType(Type):
    """`ptr`, or with a pointee `%Node*`."""

    __slots__ = ("_address_space",)

    if TYPE_CHECKING:
        _address_space: int

    @property
    def pointee(self) -> Type | None:
        """What it points at, or None for `ptr`."""
        return self._children[0] if self._children else None

    @property
    def address_space(self) -> int:
        """0, unless the target has several kinds of memory."""
        return self._address_space

    def _shape(self) -> Shape:
        return ("pointer", self._address_space)


class SequenceType(Type):
    """What arrays and vectors share."""

    __slots__ = ("_count",)

    if TYPE_CHECKING:
        _count: int

    @property
    def element(self) -> Type:
        """The type of each element."""
        return self._children[0]

    @property
    def count(self) -> int:
        """The number of elements; a scalable vector has `vscale` times as many."""
        return self._count


class ArrayType(SequenceType):
    """`[4 x i32]`."""

    __slots__ = ()

    def _shape(self) -> Shape:
        return ("array", self._count)


class VectorType(SequenceType):
    """`<4 x i32>` or `<vscale x 4 x i32>`."""

    __slots__ = ("_scalable",)

    if TYPE_CHECKING:
        _scalable: bool

    def _shape(self) -> Shape:
        return ("vector", self._count, self._scalable)


class FunctionType(Type):
    """`i32 (ptr, ...)`."""

    __slots__ = ("_variadic",)

    if TYPE_CHECKING:
        _variadic: bool

    @property
    def result(self) -> Type:
        """The type that it returns."""
        return self._children[0]

    @property
    def params(self) -> tuple[Type, ...]:
        """The types of the fixed parameters."""
        return self._children[1:]

    @property
    def is_variadic(self) -> bool:
        """Whether more arguments may follow the fixed ones."""
        return self._variadic

    def _shape(self) -> Shape:
        return ("function", self._variadic)


class TargetType(Type):
    """`target("spirv.Image", float, 1)`: a type that only one back end understands."""

    __slots__ = ("_int_params", "_name")

    if TYPE_CHECKING:
        _name: str
        _int_params: tuple[int, ...]

    @property
    def name(self) -> str:
        """The name, by which LLVM picks the layout."""
        return self._name

    @property
    def type_params(self) -> tuple[Type, ...]:
        """The parameters that are types."""
        return self._children

    @property
    def int_params(self) -> tuple[int, ...]:
        """The parameters that are integers."""
        return self._int_params

    def _shape(self) -> Shape:
        return ("target", self._name, *self._int_params)
