"""Copies the reader's types into the user's context: all that a lookup reaches, or nothing."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import cast

from typestore import c
from typestore.c.placing import Body
from typestore.c.types import layout_in_c
from typestore.engine.questions import Answers, atomically
from typestore.engine.storage import key_children
from typestore.errors import RedefinitionError
from typestore.interop.clang.reading import Reader
from typestore.layout.data_layout import DataLayout
from typestore.support.traversal import postorder_outside
from typestore.types.context import Context
from typestore.types.copying import with_children
from typestore.types.types import Type

_ADVICE = "read this header into another context"


class Copier:
    """Unlike `link`, it reads each record only when it gets there, and copies each type once."""

    def __init__(self, context: Context, reader: Reader, abi: DataLayout) -> None:
        self._context, self._reader, self._abi = context, reader, abi
        # The copy in the user's context of each of the reader's types. A transaction around a
        # lookup may yet take some back.
        self._copies = Answers(context)
        self._twins: dict[Type, Type] = self._copies.final

    def copy(self, roots: Sequence[Type]) -> list[Type]:
        reached = list(postorder_outside(self._twins, roots, self._settled_parts))
        if reached:
            for t, twin in atomically(self._context, self._copy, (reached,)).items():
                self._copies.settle(t, twin)
        return [self._twins[it] for it in roots]

    def _settled_parts(self, t: Type) -> Sequence[Type]:
        if isinstance(t, c.Record):
            self._reader.settle(t)
        return t.children

    def _copy(self, reached: list[Type]) -> dict[Type, Type]:
        new: dict[Type, Type] = {}
        twins = ChainMap(new, self._twins)
        for t in postorder_outside(self._twins, reached, key_children):
            new[t] = with_children(self._context, t, [twins[it] for it in key_children(t)], None)
        for t in postorder_outside(self._twins, reached, _held):
            if isinstance(t, c.Record):
                self._define(t, twins)
        return new

    def _define(self, record: c.Record, twins: Mapping[Type, Type]) -> None:
        twin = c.Record(self._context, record.name, record.union)
        if record.body is not None:
            copied = tuple([(name, twins[t], bits, own) for name, t, bits, own in record.body[0]])
            try:
                twin.set_body(cast(Body, (copied, *record.body[1:])))
            except RedefinitionError as error:
                raise RedefinitionError(f"{str(error).rpartition('; ')[0]}; {_ADVICE}") from None
        elif twin.body is not None and (clangs := self._reader.extent_of_skipped(record)):
            # Its members cannot be compared, and a user may have written a stand-in for it.
            found = layout_in_c(twin, self._abi)
            if (ours := (found.size, found.align)) != clangs:
                raise RedefinitionError(
                    f"{twin:.200} has size {ours[0]} and alignment {ours[1]} in the context, "
                    f"but {clangs[0]} and {clangs[1]} in this header; {_ADVICE}"
                )


def _held(t: Type) -> Sequence[Type]:
    """What must be defined before it can be."""
    return t.children if isinstance(t, c.Record | c.Array | c.Atomic) else ()
