"""The context: a maker for each kind of type, each a lookup and then, on a miss, the checks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

from typestore.engine.block import Block
from typestore.engine.publishing import enter
from typestore.engine.states import BY_NAME, DECLARED, DEFINED, OPAQUE
from typestore.engine.storage import shape_of
from typestore.engine.transaction import Transaction, joinable, run
from typestore.engine.uniquer import add, all_nodes, keyed_by_table, oldest_first
from typestore.support.arguments import as_integer, as_name, as_tuple, check_range, require
from typestore.types import checks, roles
from typestore.types.checks import MAX_ARRAY_COUNT, check_children
from typestore.types.field_names import positions_of
from typestore.types.free_names import INITIALIZED_SUFFIXES, USED_SUFFIXES, free_name
from typestore.types.keys import StructKey
from typestore.types.names import NameTable
from typestore.types.primitives import Primitives
from typestore.types.roles import ARRAY_ELEMENT, FIELD, FUNCTION, PARAMETER, RESULT, VALUE
from typestore.types.structs import StructType, add_field_names, define_body, new_struct
from typestore.types.target_types import VECTOR_ELEMENT_NAME, check_parameter_counts
from typestore.types.types import (
    ArrayType,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    TargetType,
    Type,
    VectorType,
)

T = TypeVar("T", bound=Type)

_ALWAYS_COUNTED = (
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

    __slots__ = ("_only_children", "_ptr", "_structs")

    def __init__(self) -> None:
        Primitives.__init__(self)
        self._structs = NameTable(self)
        self._only_children: dict[Type, tuple[Type]] = {}
        self._ptr = self.pointer()

    def literal(self, body: Iterable[Type], *, packed: bool = False) -> StructType:
        """The struct with this body and packing, and no name.

        >>> ctx = Context()
        >>> ctx.literal([ctx.i8, ctx.i32], packed=True)
        <StructType <{ i8, i32 }>>
        """
        return literal_of(self, _readable_in_place(body, "a struct's body"), bool(packed))

    def identified(self, name: str) -> StructType:
        """The struct with this name. A new one is declared: it has no body yet.

        >>> Context().identified("Node").state
        <StructState.DECLARED: 0>
        """
        found: StructType | None = self._named.get(name) if type(name) is str else None
        if found is None:
            return self._enter(as_name(name), DECLARED)
        return found

    def opaque(self, name: str) -> StructType:
        """The struct with this name. A new one is marked opaque; an old one is left as it is.

        >>> Context().opaque("FILE").state
        <StructState.OPAQUE: 2>
        """
        return self._enter(as_name(name), OPAQUE)

    def define(
        self,
        name: str,
        body: Iterable[Type],
        *,
        packed: bool = False,
        field_names: Iterable[str | None] | None = None,
    ) -> StructType:
        """`identified` and `set_body` in one step. A failure leaves no new name.

        >>> ctx = Context()
        >>> ctx.define("Point", [ctx.f32, ctx.f32], field_names=["x", "y"]).field("y")
        <Field 1 'y' of %Point: float>
        """
        name = as_name(name)
        fields = as_tuple(body, "a struct's body")
        check_children(self, fields, FIELD)
        new = new_struct(self, name, fields, bool(packed), DEFINED)
        if field_names is not None:
            new._field_names = positions_of(field_names, len(fields))
        struct: StructType = enter(self, BY_NAME, name, new)
        if struct is not new:
            _define_old(struct, new)
        return struct

    def new_identified(
        self, name: str, body: Iterable[Type], *, packed: bool = False
    ) -> StructType:
        """Defines the first of `name`, `name.1`, ... that is not initialized.

        >>> ctx = Context()
        >>> ctx.new_identified("S", [ctx.i8]), ctx.new_identified("S", [ctx.i8])
        (<StructType %S>, <StructType %S.1>)
        """
        name = as_name(name)
        fields = as_tuple(body, "a struct's body")
        with self._lock:
            free = free_name(self, name, self._is_initialized, INITIALIZED_SUFFIXES)
            return self.define(free, fields, packed=packed)

    def fresh(self, name: str) -> StructType:
        """Declares the first of `name`, `name.1`, ... that is unused.

        >>> ctx = Context()
        >>> ctx.fresh("S"), ctx.fresh("S")
        (<StructType %S>, <StructType %S.1>)
        """
        name = as_name(name)
        with self._lock:
            return self.identified(free_name(self, name, self._is_used, USED_SUFFIXES))

    def get(self, key: StructKey) -> StructType:
        """The struct with this key, made if it is new. An identified key's body is ignored.

        >>> Context().get(StructKey.identified("S"))
        <StructType %S>
        """
        require(key, StructKey, "the key")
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
        """`ptr`, or with a pointee the typed pointer `T*`.

        >>> ctx = Context()
        >>> ctx.pointer(ctx.i8), ctx.pointer(address_space=3)
        (<PointerType i8*>, <PointerType ptr addrspace(3)>)
        """
        space = as_integer(address_space, "an address space")
        if pointee is None:
            found: PointerType = self._table.find(PointerType, space, False, ())
        else:
            found = self._table.find_with_first_child(PointerType, space, False, pointee, ())
        if found is None:
            children = () if pointee is None else (pointee,)
            check_children(self, children, roles.POINTEE)
            check_range(space, "an address space", 0, checks.MAX_ADDRESS_SPACE)
            own_roles = roles.SCALAR if children else roles.OPAQUE_POINTER
            found = add(self, PointerType, space, False, children, own_roles)
        return found

    def array(self, element: Type, count: int) -> ArrayType:
        """`[count x element]`.

        >>> ctx = Context()
        >>> ctx.array(ctx.i32, 4)
        <ArrayType [4 x i32]>
        """
        if type(count) is not int:
            count = as_integer(count, "an array's count")
        found: ArrayType = self._table.find_with_first_child(ArrayType, count, False, element, ())
        if found is None:
            children = self._as_children(element)
            check_children(self, children, ARRAY_ELEMENT)
            check_range(count, "an array's count", 0, MAX_ARRAY_COUNT)
            found = add(self, ArrayType, count, False, children, VALUE)
        return found

    def vector(self, element: Type, count: int, *, scalable: bool = False) -> VectorType:
        """`<count x element>`, or `<vscale x count x element>`.

        >>> ctx = Context()
        >>> ctx.vector(ctx.f32, 4, scalable=True)
        <VectorType <vscale x 4 x float>>
        """
        count = as_integer(count, "a vector's count")
        is_scalable = bool(scalable)
        found: VectorType = self._table.find_with_first_child(
            VectorType, count, is_scalable, element, ()
        )
        if found is None:
            children = (element,)
            check_children(self, children, roles.VECTOR_ELEMENT)
            check_range(count, "a vector's count", 1, checks.MAX_VECTOR_COUNT)
            found = add(self, VectorType, count, is_scalable, children, VALUE)
        return found

    def function(
        self, result: Type, params: Iterable[Type] = (), *, variadic: bool = False
    ) -> FunctionType:
        """`result (params)`. A struct with no body may be a parameter; `verify` reports it.

        >>> ctx = Context()
        >>> ctx.function(ctx.i32, [ctx.ptr], variadic=True)
        <FunctionType i32 (ptr, ...)>
        """
        rest = _readable_in_place(params, "a function's params")
        is_variadic = bool(variadic)
        found: FunctionType = self._table.find_with_first_child(
            FunctionType, None, is_variadic, result, rest
        )
        if found is None:
            head = (result,)
            check_children(self, head, RESULT)
            children = head + tuple(rest)
            check_children(self, children, PARAMETER, 1)
            found = add(self, FunctionType, None, is_variadic, children, FUNCTION)
        return found

    def target(
        self, name: str, type_params: Iterable[Type] = (), int_params: Iterable[int] = ()
    ) -> TargetType:
        """`target("name", types..., integers...)`.

        >>> ctx = Context()
        >>> ctx.target("spirv.Image", [ctx.f32], [1])
        <TargetType target("spirv.Image", float, 1)>
        """
        name = as_name(name)
        children = as_tuple(type_params, "type_params")
        integers = [as_integer(value, "an integer parameter") for value in int_params]
        label = (name, *integers)
        found: TargetType = self._table.find(TargetType, label, False, children)
        if found is None:
            check_children(self, children, roles.TARGET_PARAMETER)
            for value in integers:
                check_range(value, "an integer parameter", 0, checks.MAX_INT_PARAM)
            check_parameter_counts(name, len(children), len(integers))
            own_roles = roles.SCALAR if name == VECTOR_ELEMENT_NAME else VALUE
            found = add(self, TargetType, label, False, children, own_roles)
        return found

    def transaction(self) -> AbstractContextManager[None]:
        """A block whose new names, bodies and users' types stay only if it ends without an error.

        >>> ctx = Context()
        >>> try:
        ...     with ctx.transaction():
        ...         ctx.define("Pair", [ctx.define("Half", [ctx.i8]), ctx.void])
        ... except ValueError:
        ...     print(list(ctx.structs))
        []
        """
        return Block(self)

    def types(self, cls: type[T]) -> list[T]:
        """The context's types that are instances of this class, oldest first.

        >>> ctx = Context()
        >>> ctx.array(ctx.i8, 2), ctx.array(ctx.i8, 1)
        (<ArrayType [2 x i8]>, <ArrayType [1 x i8]>)
        >>> ctx.types(ArrayType)
        [<ArrayType [2 x i8]>, <ArrayType [1 x i8]>]
        """
        if not (isinstance(cls, type) and issubclass(cls, Type)):
            given = cls.__name__ if isinstance(cls, type) else f"a value of {type(cls).__name__}"
            raise TypeError(f"types() takes Type or a subclass of it, not {given}")
        with self._lock:
            nodes = oldest_first(self) if issubclass(StructType, cls) else self._table.since(0)
            classes = {kind for kind in set(map(type, nodes)) if issubclass(kind, cls)}
            return [node for node in nodes if type(node) in classes and self._holds(node)]

    def stats(self) -> dict[str, int]:
        """How many types of each kind the context holds."""
        counts = Counter([shape_of(node)[0] for node in all_nodes(self)])
        return {**dict.fromkeys(_ALWAYS_COUNTED, 0), **counts}

    def __repr__(self) -> str:
        return f"<Context of {len(keyed_by_table(self)) + len(self.structs):,} types>"

    def _as_children(self, element: Any) -> tuple[Any]:
        """Types that hold one number type are many, so they share a tuple: half their objects."""
        if type(element) is not IntegerType and type(element) is not FloatType:
            return (element,)
        shared = self._only_children.get(element)
        if shared is None:
            shared = (element,)
            check_children(self, shared, ARRAY_ELEMENT)
            self._only_children[element] = shared
        return shared

    def _enter(self, name: str, state: int) -> StructType:
        """The struct with this name. Only a new one gets the state."""
        found: StructType = enter(self, BY_NAME, name, new_struct(self, name, (), False, state))
        return found

    def _find_named(self, name: str) -> Any:
        """The caller holds the lock, so an open transaction is its own."""
        if self._transaction is None:
            return self._named.get(name)
        return self._transaction.lookup(BY_NAME, name)

    def _holds(self, node: Type) -> bool:
        """For a node in the table's order. The caller holds the lock."""
        if node._depth:
            transaction = joinable(self)
            return transaction is not None and transaction.may_use(node)
        return node._keying != BY_NAME or self._named.get(node._label) is node

    def _is_used(self, name: str) -> bool:
        return self._find_named(name) is not None

    def _is_initialized(self, name: str) -> bool:
        return self._is_used(name) and self._find_named(name).is_initialized


def literal_of(context: Context, fields: Sequence[Type], packed: bool) -> StructType:
    """`Context.literal` for a tuple or a list, in a form that compiled code can call directly."""
    found: StructType = context._table.find(StructType, None, packed, fields)
    if found is None:
        children = tuple(fields)
        check_children(context, children, FIELD)
        found = context._table.add(new_struct(context, None, children, packed, DEFINED))
    return found


def _readable_in_place(types: Any, what: str) -> Any:
    return types if type(types) is tuple or type(types) is list else as_tuple(types, what)


def _define_old(struct: StructType, like: StructType) -> None:
    if like._field_names is None:
        define_body(None, struct, like._children, bool(like._flag))
    else:  # A body and its names are two changes.
        run(Transaction(struct._context), partial(_define_with_names, struct, like))


def _define_with_names(struct: StructType, like: StructType, transaction: Transaction) -> None:
    define_body(transaction, struct, like._children, bool(like._flag))
    add_field_names(transaction, struct, like._field_names)
