"""The context: a maker for each kind of type, each a lookup and then, on a miss, the checks."""

from __future__ import annotations

from typestore.core import checks, roles
from typestore.core.checks import as_integer, as_name, check_children, check_range
from typestore.core.keys import StructKey
from typestore.core.locking import can_skip
from typestore.core.names import NameTable, first_free
from typestore.core.primitives import Primitives
from typestore.core.roles import FIELD
from typestore.core.states import DECLARED, DEFINED, OPAQUE
from typestore.core.structs import StructType, new_struct
from typestore.core.target_types import VECTOR_ELEMENT_NAME, check_parameter_counts
from typestore.core.types import ArrayType, FunctionType, PointerType, TargetType, Type, VectorType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


# An unpacked literal's key is its body, so that one tuple serves as both. Other keys start with
# a tag that no body can hold.
_PACKED, _POINTER, _ARRAY, _VECTOR, _FUNCTION, _TARGET = [object() for _ in range(6)]

KINDS = (
    *("integer", "float", "special", "pointer", "array", "vector"),
    *("function", "target", "literal", "identified", "debug"),
)


class Context(Primitives):
    """Owns types, and makes each one once. Any thread may call any method.

    >>> ctx = Context()
    >>> ctx.literal([ctx.i32, ctx.f64]) is ctx.literal((ctx.i32, ctx.f64))
    True
    >>> node = ctx.identified("Node")
    >>> node.set_body([ctx.i8, ctx.pointer(node)])
    >>> print(node.body[1])
    %Node*
    """

    __slots__ = ("_ptr", "_structs")

    def __init__(self) -> None:
        Primitives.__init__(self)
        self._structs = NameTable(self)
        self._ptr = self.pointer()

    def literal(self, body: Iterable[Type], *, packed: bool = False) -> StructType:
        """The struct with this body and packing, and no name."""
        fields = tuple(body)
        key = (_PACKED, fields) if packed else fields
        found: StructType | None = self._find(key)
        if found is None:
            check_children(self, fields, FIELD)
            new = new_struct(self, None, fields, bool(packed), DEFINED)
            return self._intern(key, new, fields)
        return found

    def identified(self, name: str) -> StructType:
        """The struct with this name. A new one is declared: it has no body yet."""
        found = self._named.get(name) if type(name) is str else None
        if found is None:
            return self._enter(new_struct(self, as_name(name), (), False, DECLARED))
        return found

    def opaque(self, name: str) -> StructType:
        """The struct with this name. A new one is marked opaque; an old one is left as it is."""
        return self._enter(new_struct(self, as_name(name), (), False, OPAQUE))

    def define(self, name: str, body: Iterable[Type], *, packed: bool = False) -> StructType:
        """`identified` and `set_body` in one step. A failure leaves no new name."""
        name = as_name(name)
        fields = tuple(body)
        check_children(self, fields, FIELD)
        new = new_struct(self, name, fields, bool(packed), DEFINED)
        struct = self._enter(new)
        if struct is not new:
            struct.set_body(fields, packed=packed)
        return struct

    def new_identified(
        self, name: str, body: Iterable[Type], *, packed: bool = False
    ) -> StructType:
        """Defines the first of `name`, `name.1`, ... that is not initialized."""
        name = as_name(name)
        fields = tuple(body)
        with self._lock:
            free = first_free(name, self._is_initialized, self._cache("initialized suffixes"))
            return self.define(free, fields, packed=packed)

    def fresh(self, name: str) -> StructType:
        """Declares the first of `name`, `name.1`, ... that is unused."""
        name = as_name(name)
        with self._lock:
            free = first_free(name, self._named.__contains__, self._cache("used suffixes"))
            return self.identified(free)

    def get(self, key: StructKey) -> StructType:
        """The struct with this key, made if it is new. An identified key's body is ignored."""
        checks.require(key, StructKey, "the key")
        if key.name is None:
            return self.literal(key.body, packed=key.is_packed)
        return self.opaque(key.name) if key.is_marked_opaque else self.identified(key.name)

    @property
    def structs(self) -> NameTable:
        """The identified structs, by name, in sorted order."""
        return self._structs

    @property
    def ptr(self) -> PointerType:
        """`ptr`."""
        return self._ptr

    def pointer(self, pointee: Type | None = None, *, address_space: int = 0) -> PointerType:
        """`ptr`, or with a pointee the typed pointer `T*`."""
        address_space = as_integer(address_space, "an address space")
        key = (_POINTER, pointee, address_space)
        found: PointerType | None = self._find(key)
        if found is not None:
            return found
        children = () if pointee is None else (pointee,)
        check_children(self, children, roles.POINTEE)
        check_range(address_space, "an address space", 0, checks.MAX_ADDRESS_SPACE)
        new = PointerType.__new__(PointerType)
        new._address_space = address_space
        new._roles = roles.SCALAR if children else roles.OPAQUE_POINTER
        return self._intern(key, new, children)

    def array(self, element: Type, count: int) -> ArrayType:
        """`[count x element]`."""
        count = as_integer(count, "an array's count")
        key = (_ARRAY, element, count)
        found: ArrayType | None = self._find(key)
        if found is not None:
            return found
        check_children(self, (element,), roles.ARRAY_ELEMENT)
        check_range(count, "an array's count", 0, checks.MAX_ARRAY_COUNT)
        new = ArrayType.__new__(ArrayType)
        new._count, new._roles = count, roles.VALUE
        return self._intern(key, new, (element,))

    def vector(self, element: Type, count: int, *, scalable: bool = False) -> VectorType:
        """`<count x element>`, or `<vscale x count x element>`."""
        count = as_integer(count, "a vector's count")
        key = (_VECTOR, element, count, bool(scalable))
        found: VectorType | None = self._find(key)
        if found is not None:
            return found
        check_children(self, (element,), roles.VECTOR_ELEMENT)
        check_range(count, "a vector's count", 1, checks.MAX_VECTOR_COUNT)
        new = VectorType.__new__(VectorType)
        new._count, new._scalable, new._roles = count, bool(scalable), roles.VALUE
        return self._intern(key, new, (element,))

    def function(
        self, result: Type, params: Iterable[Type] = (), *, variadic: bool = False
    ) -> FunctionType:
        """`result (params)`. A struct with no body may be a parameter; `verify` reports it."""
        children = (result, *params)
        key = (_FUNCTION, children, bool(variadic))
        found: FunctionType | None = self._find(key)
        if found is not None:
            return found
        check_children(self, children[:1], roles.RESULT)
        check_children(self, children[1:], roles.PARAMETER)
        new = FunctionType.__new__(FunctionType)
        new._variadic, new._roles = bool(variadic), roles.FUNCTION
        return self._intern(key, new, children)

    def target(
        self, name: str, type_params: Iterable[Type] = (), int_params: Iterable[int] = ()
    ) -> TargetType:
        """`target("name", types..., integers...)`."""
        name = as_name(name)
        children = tuple(type_params)
        integers = tuple([as_integer(value, "an integer parameter") for value in int_params])
        key = (_TARGET, name, children, integers)
        found: TargetType | None = self._find(key)
        if found is not None:
            return found
        check_children(self, children, roles.TARGET_PARAMETER)
        for value in integers:
            check_range(value, "an integer parameter", 0, checks.MAX_INT_PARAM)
        check_parameter_counts(name, len(children), len(integers))
        new = TargetType.__new__(TargetType)
        new._name, new._int_params = name, integers
        new._roles = roles.SCALAR if name == VECTOR_ELEMENT_NAME else roles.VALUE
        return self._intern(key, new, children)

    def stats(self) -> dict[str, int]:
        """How many types of each kind the context holds."""
        with self._lock:
            nodes = [*self._table.copy().values(), *self._named.values(), *self._distinct]
        counts = dict.fromkeys(KINDS, 0)
        for node in nodes:
            counts[node._shape()[0]] += 1
        return counts

    def __repr__(self) -> str:
        return f"<Context of {len(self._table) + len(self._named):,} types>"

    def _find(self, key: object) -> Any:
        try:
            return self._table.get(key)
        except TypeError:
            # What cannot be hashed is no type. The checks that follow a miss will say where it is.
            return None

    def _enter(self, new: StructType) -> StructType:
        """Offers a struct under its name. Returns it, or the one that got there first."""
        name: Any = new._name
        if can_skip(self._lock):
            return self._named.setdefault(name, new)
        with self._lock:
            return self._named.setdefault(name, new)

    def _is_initialized(self, name: str) -> bool:
        return name in self._named and self._named[name].is_initialized
