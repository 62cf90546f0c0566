"""Copies the reader's types into the user's context: all that a lookup reaches, or nothing."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from typestore import c
from typestore.engine.questions import atomically
from typestore.errors import RedefinitionError
from typestore.support.traversal import postorder_outside
from typestore.types.context import Context
from typestore.types.types import Type


class Copier:
    """Unlike `link`, it reads each record only when it gets there, and copies each type once."""

    def __init__(self, context: Context, settle: Callable[[c.Record], None]) -> None:
        self._context, self._settle = context, settle
        self._twins: dict[Type, Type] = {}

    def copy(self, roots: Sequence[Type]) -> list[Type]:
        reached = list(postorder_outside(self._twins, roots, self._settled_parts))
        if reached:
            self._twins.update(atomically(self._context, self._copy, (reached,)))
        return [self._twins[it] for it in roots]

    def _settled_parts(self, t: Type) -> list[Type]:
        if isinstance(t, c.Record):
            self._settle(t)
            return [it.type for it in t.members]
        return _parts(t)

    def _copy(self, reached: list[Type]) -> dict[Type, Type]:
        new: dict[Type, Type] = {}
        twins = ChainMap(new, self._twins)
        for t in postorder_outside(self._twins, reached, _parts):
            new[t] = _twin(self._context, t, twins)
        for t in postorder_outside(self._twins, reached, _held):
            if isinstance(t, c.Record) and t.body is not None:
                members = [replace(it, type=twins[it.type]) for it in t.members]
                twin = c.Record(self._context, t.name, t.union)
                try:
                    twin.define(members, packed=t.packed, align=t.align, pack=t.pack)
                except RedefinitionError as error:
                    clash = str(error).removesuffix("; give the new record another name")
                    raise RedefinitionError(
                        f"{clash}; read this header into another context"
                    ) from None
        return new


def _parts(t: Type) -> list[Type]:
    """What must exist before it can be made."""
    if isinstance(t, c.Function):
        return [t.result, *t.params]
    if isinstance(t, c.Pointer):
        return [t.pointee]
    return [t.element] if isinstance(t, c.Array) else []


def _held(t: Type) -> list[Type]:
    """What must be defined before it can be."""
    if isinstance(t, c.Record):
        return [it.type for it in t.members]
    return [t.element] if isinstance(t, c.Array) else []


def _twin(context: Context, t: Type, twins: Mapping[Type, Type]) -> Type:
    if isinstance(t, c.Scalar):
        return c.Scalar(context, t.name)
    if isinstance(t, c.Record):
        return c.Record(context, t.name, t.union)
    if isinstance(t, c.Pointer):
        return c.Pointer(context, twins[t.pointee])
    if isinstance(t, c.Array):
        return c.Array(context, twins[t.element], t.count)
    assert isinstance(t, c.Function)
    return c.Function(context, twins[t.result], [twins[it] for it in t.params], t.variadic)
