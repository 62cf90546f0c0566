"""A struct that grows a field at a time, for a compiler that finds fields as it emits code."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import TracebackType
from typing import Self

from typestore.engine.states import StructState
from typestore.errors import InvalidTypeError, RedefinitionError
from typestore.support.arguments import as_name, require
from typestore.types import roles
from typestore.types.checks import check_held, refusal
from typestore.types.context import Context
from typestore.types.fields import Draft, Field, new_field
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import Type


class StructBuilder:
    """Hands out a `Field` for each `add`, and sets the body at `finish` or the end of the block.

    >>> ctx = Context()
    >>> with StructBuilder(ctx, "List") as b:
    ...     head = b.add(ctx.i32, "head")
    ...     tail = b.add(ctx.pointer(b.type), "tail")
    >>> b.type.fields == (head, tail)
    True

    If the block raises, or the body cannot be set, the struct stays as it was and the fields
    are void: to use one is an error. A transaction that takes the body back opens it again.
    """

    __slots__ = ("_draft", "_names", "_struct")

    def __init__(self, ctx: Context, name: str | StructType, *, packed: bool = False) -> None:
        require(ctx, Context, "the context")
        struct = name if isinstance(name, StructType) else ctx.identified(name)
        if struct.context is not ctx:
            raise refusal(ctx, struct, roles.FIELD, 0, place="the struct to build")
        if struct.is_literal or struct.state is StructState.OPAQUE:
            raise RedefinitionError(struct._conflict((), False))
        self._struct = struct
        self._draft = Draft(bool(packed))
        self._names: dict[str, int] = {}

    @property
    def type(self) -> StructType:
        """The struct. It can be pointed at from the start."""
        return self._struct

    def add(self, type: Type, name: str | None = None) -> Field:
        """Appends a field. Names are optional, and distinct within the struct."""
        context, types = self._struct.context, self._draft.types
        name = None if name is None else as_name(name)
        with context._lock:
            self._check_open()
            index = len(types)
            if not (isinstance(type, Type) and type.context is context) or (
                not type._roles & roles.FIELD
            ):
                raise refusal(context, type, roles.FIELD, index)
            if name in self._names:
                raise InvalidTypeError(
                    f"field {self._names[name]} of {brief(self._struct)} is already called "
                    f"{name[:80]!r}; pick another name, or give none"
                )
            types.append(type)
            if name is not None:
                self._names[name] = index
        return new_field(self._struct, index, type, name, self._draft)

    def finish(self) -> StructType:
        """Sets the body and the field names. To call it again does nothing."""
        with self._struct.context._lock:
            if not self._draft.is_finished:
                self._check_open()
                try:
                    transact(self._struct.context, self._set_body)
                except RedefinitionError:
                    self._draft.is_void = True
                    raise
        while self._draft.when_finished:
            self._draft.when_finished.popitem()[1]()
        return self._struct

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            self.finish()
        elif not self._draft.is_finished:
            self._draft.is_void = True

    def __repr__(self) -> str:
        return f"<StructBuilder of {brief(self._struct)}, with {len(self._draft.types)} fields>"

    def _set_body(self, transaction: StructTransaction) -> None:
        transaction.set_body(self._struct, self._draft.types, self._draft.packed, self._names)
        transaction.undo.append(partial(self._reopen, dict(self._draft.when_finished)))
        self._draft.is_finished = True

    def _reopen(self, when_finished: dict[object, Callable[[], object]]) -> None:
        self._draft.is_finished, self._draft.when_finished = False, when_finished

    def _check_open(self) -> None:
        check_held(self._struct)
        if self._draft.is_finished or self._draft.is_void:
            outcome = "has finished" if self._draft.is_finished else "has failed"
            raise RedefinitionError(
                f"the builder of {brief(self._struct)} {outcome}, and takes no more; start another"
            )
