"""A transaction with the calls that a reader, `link` and `replace` need for structs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from typestore.engine.states import BY_NAME, DECLARED
from typestore.engine.transaction import Transaction, run
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.field_names import Positions
from typestore.types.free_names import free_name_for_a_copy
from typestore.types.structs import (
    StructType,
    add_field_names,
    define_body,
    mark_opaque,
    new_struct,
)
from typestore.types.types import Type

T = TypeVar("T")


def transact(context: Context, plan: Callable[[StructTransaction], T]) -> T:
    """Calls `plan`, then publishes the changes that it asked for. If it raises, undoes them."""
    if type(context) is not Context:
        require(context, Context, "the context")
    transaction = StructTransaction.__new__(StructTransaction)
    transaction.set_up(context)
    transaction.context = context
    return run(transaction, plan)


class StructTransaction(Transaction):
    """Inside it, a struct shows the body that has been planned for it."""

    context: Context

    def find(self, name: str) -> StructType | None:
        found: StructType | None = self.lookup(BY_NAME, name)
        return found

    def identified(self, name: str) -> StructType:
        """As `Context.identified`, for a name that has been checked."""
        found: StructType = self.lookup(BY_NAME, name)
        if found is None or not self.may_use(found):
            found = self.enter(BY_NAME, name, new_struct(self.context, name, (), False, DECLARED))
        return found

    def fresh(self, name: str) -> StructType:
        """As `Context.fresh`, but the copy of an unnamed struct is unnamed too."""
        return self.identified(free_name_for_a_copy(self.context, name, self._is_used))

    def set_body(
        self,
        struct: StructType,
        body: Iterable[Type],
        packed: bool,
        field_names: Positions | None = None,
    ) -> None:
        define_body(self, struct, tuple(body), packed)
        if field_names:
            add_field_names(self, struct, field_names)

    def name_fields(self, struct: StructType, field_names: Positions | None) -> None:
        add_field_names(self, struct, field_names)

    def mark_opaque(self, struct: StructType) -> None:
        mark_opaque(self, struct)

    def _is_used(self, name: str) -> bool:
        return self.find(name) is not None
