"""A lowered call: how each value travels, and the LLVM signature that results."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import typestore as ts
from typestore.c.passing import NO_ATTRIBUTES, Attributes, Passing
from typestore.c.types import Function
from typestore.support.arguments import require


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """What `lower_call` gives. `arguments` has the parameters, and then the `extra` ones."""

    layout: ts.DataLayout
    """The `Abi`, or the other target, that it was lowered for."""
    function: Function | ts.FunctionType
    extra: tuple[ts.Type, ...]
    type: ts.FunctionType
    result: Passing = field(repr=False)
    arguments: tuple[Passing, ...] = field(repr=False)
    _find_dispute: Callable[[Call], str | None] | None = field(default=None, repr=False)

    @property
    def triple(self) -> str:
        """The target, as LLVM normalizes it."""
        assert self.layout._target is not None
        return self.layout._target.triple

    @property
    def dispute(self) -> str | None:
        """None, or why code that the platform's own compiler built may misread this call."""
        # Not a field: a record behind a pointer may get its body after the call was lowered.
        return None if self._find_dispute is None else self._find_dispute(self)

    @property
    def operands(result: Passing, arguments: Sequence[Passing]) -> list[tuple[ts.Type, Passing]]:
    passed = [result, *arguments] if result.mode == "reference" else arguments
    return [(piece.type, it) for it in passed for piece in it.pieces]


def result_attributes(result: Passing) -> tuple[str, ...]:
    return () if result.mode == "reference" else result.attributes


def _quoted(name: str) -> str:
    if re.fullmatch(r"[-A-Za-z._][-\w.]*", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format(re.sub(rb'[^ -~]|["\\]', lambda it: b"\\%02X" % it[0][0], data).decode())
