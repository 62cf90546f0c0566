"""Kinds of type that you define: subclass `Parametric` or `Identified`. See docs/kinds.md."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, dataclass_transform

from typestore.engine.memos import Cache, memoized
from typestore.engine.storage import Shape
from typestore.engine.transaction import Transaction
from typestore.kinds.bases import UserType, WithBody
from typestore.kinds.kind_class import KindClass
from typestore.kinds.lookup import get, get_with_types
from typestore.kinds.values import pieces_of, tokens_of, values_of
from typestore.layout.lowering import INHERITED_HOOKS
from typestore.layout.sizedness import held_by_value, is_sized
from typestore.types.context import Context
from typestore.types.spelling import own_spelling
from typestore.types.types import Type

if TYPE_CHECKING:
    from dataclasses import InitVar

    from typestore.description.type_layout import TypeLayout
    from typestore.layout.base import Layout

__all__ = ["Cache", "Identified", "Parametric", "memoized"]

BodyT = TypeVar("BodyT")


@dataclass_transform(eq_default=False, frozen_default=True)
class _Fields(UserType, metaclass=KindClass):
    """Tells a type checker that the annotations of a subclass make its constructor."""


class _UserType(_Fields):
    """What the two bases share."""

    if TYPE_CHECKING:
        ctx: InitVar[Context]

    @property
    def is_sized(self) -> bool:
        """Whether it has a size on some target."""
        return is_sized(self)

    def lower(self) -> Type | None:
        """The type that this one is held as. With None, it has no size and cannot be written."""
        return None

    def lower_for(self, layout: Layout) -> Type | TypeLayout | None:
        """As `lower`, for a type that depends on the target. It may give explicit offsets."""
        return self.lower()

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
        key = (context, *values)
        if names != cls._parameters.fields or len(names) != len(values):
            key = cls._parameters.bind((context,), dict(zip(names, values, strict=True)))
        found: Self = get(cls, key, transaction)
        return found

    # For the layers below. With any other form of name, users' classes could not have these.
    __held_by_value__ = held_by_value
    __with_types__ = staticmethod(get_with_types)

    def _shape(self) -> Shape:
        kind = type(self)
        named = kind._parameters.recorded(self._values)
        return (kind._kind, " ".join(named), *tokens_of([*named.values()]))

    def _pieces(self, opaque_pointers: bool) -> list[Any]:
        if (text := own_spelling(self)) is not None:
            return [text]
        kind = type(self)
        pieces: list[Any] = []
        for name, value in kind._parameters.recorded(self._values).items():
            pieces += (
                f", {name}=" if name in kind._parameters.added else ", ",
                *pieces_of([value]),
            )
        return [f"{kind._kind}<{pieces[0][2:]}", *pieces[1:], ">"] if pieces else [kind._kind]

    def _place(self, position: int) -> str:
        return "lowered"

    def _contained(self) -> Sequence[Any]:
        return ()  # That depends on its lowering, which a reader or a link must not call.


INHERITED_HOOKS.append(_UserType.lower_for)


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


class Identified(_UserType, WithBody, Generic[BodyT]):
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

    if TYPE_CHECKING:

        @property
        def body(self) -> BodyT | Any: ...
        def mutate(self, body: BodyT) -> bool: ...
        def set_body(self, body: BodyT) -> None: ...
