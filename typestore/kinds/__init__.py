"""Kinds of type that you define: subclass `Parametric` or `Identified`. See docs/kinds.md."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, dataclass_transform

from typestore.engine.memos import Cache, memoized
from typestore.engine.states import BY_FIELDS, DECLARED, DEFINED, OPAQUE, StructState
from typestore.engine.storage import Body, Shape, set_up, state_of
from typestore.engine.transaction import Transaction, run
from typestore.errors import InvalidTypeError, RedefinitionError
from typestore.kinds.kind_class import KindClass
from typestore.kinds.lookup import key_of
from typestore.kinds.values import MAX_DEPTH, Checker, pieces_of, tokens_of, values_of
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.roles import VALUE
from typestore.types.spelling import brief, brief_pieces, own_spelling
from typestore.types.types import Type

if TYPE_CHECKING:
    from dataclasses import InitVar

    from typestore.layout.base import Layout
    from typestore.layout.type_layout import TypeLayout

__all__ = ["Cache", "Identified", "Parametric", "memoized"]

BodyT = TypeVar("BodyT")


@dataclass_transform(eq_default=False, frozen_default=True)
class _Fields(Type, metaclass=KindClass):
    """Tells a type checker that the annotations of a subclass make its constructor."""

    __slots__ = ("_types_in_key", "_values")

    _values: tuple[Any, ...]
    _types_in_key: tuple[Type, ...]


class _UserType(_Fields):
    """What the two bases share. In the storage, the label is the body's value."""

    if TYPE_CHECKING:
        ctx: InitVar[Context]

    def verify(self) -> None:
        """Raise here to refuse a new type, or a new body. Then nothing changes."""

    def lower(self) -> Type | None:
        """The type that this one is held as. With None, it has no size and cannot be written."""
        return None

    def lower_for(self, layout: Layout) -> Type | TypeLayout | None:
        """As `lower`, for a type that depends on the target. It may give explicit offsets."""
        return self.lower()

    @classmethod
    def _get_checked(cls, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Self:
        """The rest of a call that has found no type."""
        first = arguments[0] if arguments else keywords.get("ctx")
        if cls._kind is not None and (arguments or "ctx" in keywords):
            require(first, Context, f"the first argument of {cls.__name__}()")
        context, *values = cls._bind(arguments, keywords)
        return run(Transaction(context), partial(cls._get, context, values))

    @classmethod
    def _bind(cls, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        if cls._kind is None:
            raise TypeError(f"{cls.__name__} has no kind=, so it can only be a base class")
        names = cls._parameters
        if len(arguments) == len(names) and not keywords:
            return list(arguments)
        given = {**cls._defaults, **keywords, **dict(zip(names, arguments, strict=False))}
        wrong = [f"got no {name!r}" for name in names if name not in given]
        wrong += [f"got {name!r} twice" for name in names[: len(arguments)] if name in keywords]
        wrong += [f"has no field {name!r}" for name in keywords if name not in names]
        wrong += [f"got {len(arguments)} arguments"] * (len(arguments) > len(names))
        if wrong:
            raise TypeError(f"{cls.__name__}({', '.join(names)}) {wrong[-1]}")
        return [given[name] for name in names]

    @classmethod
    def _get(cls, context: Context, given: Sequence[Any], transaction: Transaction) -> Self:
        checker = Checker(context)
        values = tuple(map(checker.check, given, cls._places))
        children = tuple(checker.children)
        new: Self = set_up(cls.__new__(cls), context, BY_FIELDS, None, False, children, VALUE)
        new._start(values)
        found: Self = transaction.enter(cls, key_of((context, *values), MAX_DEPTH + 1), new)
        if found is new:
            transaction.verify_later(new)
        return found

    @classmethod
    def _rebuild(
        cls,
        context: Context,
        shape: Shape,
        children: Sequence[Any],
        transaction: Transaction | None,
    ) -> Self:
        """Goes by the names of the fields, so that a class may reorder them or gain a default."""
        names, values = tuple(str(shape[1]).split()), values_of(shape[2:], children)
        if names != cls._parameters[1:] or len(names) != len(values):
            values = cls._bind([context], dict(zip(names, values, strict=True)))[1:]
        plan = partial(cls._get, context, values)
        return run(Transaction(context), plan) if transaction is None else plan(transaction)

    def _start(self, values: tuple[Any, ...]) -> None:
        self._values, self._types_in_key = values, self._children

    def _shape(self) -> Shape:
        kind = type(self)
        return (kind._kind, " ".join(kind._parameters[1:]), *tokens_of(self._values))

    def _key_children(self) -> tuple[Any, ...]:
        return self._types_in_key

    def _verify(self) -> None:
        result: object = self.verify()  # type: ignore[func-returns-value]
        if result is not None:
            raise TypeError(
                f"the verify() of {brief(self)} returned a {type(result).__name__}; "
                "it must return None, and raise to refuse the type"
            )

    def _pieces(self, opaque_pointers: bool) -> list[Any]:
        if (text := own_spelling(self)) is not None:
            return [text]
        if not self._values:
            return [type(self)._kind]
        return [f"{type(self)._kind}<", *pieces_of(self._values), ">"]

    def _place(self, position: int) -> str:
        return "lowered"

    def _contained(self) -> Sequence[Any]:
        return ()  # That depends on its lowering, which a higher layer knows.


class Parametric(_UserType):
    """A kind whose types are keyed by the values of its annotated fields.

    >>> class Pair(Parametric, kind="example.pair"):
    ...     element: Type
    ...     def lower(self) -> Type:
    ...         return self.context.array(self.element, 2)
    >>> ctx = Context()
    >>> Pair(ctx, ctx.i8), Pair(ctx, ctx.i8) is Pair(ctx, element=ctx.i8)
    (<Pair example.pair<i8>>, True)
    """

    def _start(self, values: tuple[Any, ...]) -> None:
        super()._start(values)
        self._state = DEFINED


class Identified(_UserType, Generic[BodyT]):
    """A kind whose types are keyed by its annotated fields, and get a body later, once.

    >>> class Alias(Identified[Type], kind="example.alias"):
    ...     name: str
    ...     def lower(self) -> Type | None:
    ...         return self.body
    >>> ctx = Context()
    >>> size = Alias(ctx, "size_t")
    >>> size.set_body(ctx.i64)
    >>> size.body, size.is_sized, size.mutate(ctx.i32)
    (<IntegerType i64>, True, False)
    """

    @property
    def state(self) -> StructState:
        """Whether it is declared, defined or marked opaque."""
        return StructState(state_of(self))

    @property
    def body(self) -> BodyT | Any:
        """The body, or None until it is set."""
        return self._label if state_of(self) == DEFINED else None

    @property
    def children(self) -> tuple[Type, ...]:
        """The types in its key, and then those in its body."""
        return self._children if state_of(self) == DEFINED else self._types_in_key

    def mutate(self, body: BodyT) -> bool:
        """Sets the body if it can be set, and tells whether the type now has that body."""
        return run(Transaction(self._context), partial(self._mutate, body))

    def set_body(self, body: BodyT) -> None:
        """As `mutate`, but raises RedefinitionError in place of False."""
        if not self.mutate(body):
            raise RedefinitionError(self._conflict(body))

    def mark_opaque(self) -> None:
        """Promises that it will never have a body. Raises RedefinitionError if it has one."""
        if not run(Transaction(self._context), self._mark_opaque):
            raise RedefinitionError(f"{brief(self)} has a body, so it cannot be marked opaque")

    def _mutate(self, body: object, transaction: Transaction) -> bool:
        checker = Checker(self._context)
        value = checker.check(body, self)
        if not self._roles:
            raise InvalidTypeError(f"the call that made {brief(self)} failed; make it again")
        is_new = state_of(self) == DECLARED
        transaction.publish(self, DEFINED, value, False, (*self._types_in_key, *checker.children))
        if is_new:
            transaction.verify_later(self)
        old, new = (key_of((it,), MAX_DEPTH + 1) for it in (self._label, value))
        return state_of(self) == DEFINED and old == new

    def _mark_opaque(self, transaction: Transaction) -> bool:
        transaction.publish(self, OPAQUE, None, False, self._types_in_key)
        return state_of(self) == OPAQUE

    def _conflict(self, body: object) -> str:
        if state_of(self) == OPAQUE:
            return f"{brief(self)} is marked opaque and takes no body; use another key"
        new = Checker(self._context).check(body, self)
        old_text, new_text = (brief_pieces(pieces_of([it]), 160) for it in (self._label, new))
        return (
            f"{brief(self)} already has the body {old_text}, not {new_text}; "
            "a body is set once, so give the new one another key"
        )

    def _body(self) -> Body:
        state = state_of(self)
        if state != DEFINED:
            return Body(state, (), ())
        types = self._children[len(self._types_in_key) :]
        return Body(state, tuple(tokens_of([self._label])), types)

    def _take_body(self, transaction: Any, body: Body) -> bool:
        if body.state != DEFINED:
            return body.state == DECLARED or self._mark_opaque(transaction)
        (value,) = values_of(body.shape, body.children)
        return self._mutate(value, transaction)

    def _compared(self, names: bool) -> tuple[Shape, tuple[Any, ...]]:
        body = self._body()
        return (*self._shape(), "=", *body.shape), (*self._types_in_key, *body.children)

    def _definition(self) -> str:
        if state_of(self) != DEFINED:
            return ""
        return f"{brief(self)} = {brief_pieces(pieces_of([self._label]), 2000)}"
