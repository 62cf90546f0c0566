"""Where the platform's own compiler may lay out or pass a value otherwise than clang does."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typestore as ts
from typestore.c.conventions import x86_64_gcc
from typestore.c.conventions.x86_64 import SystemV
from typestore.c.model import model_named

if TYPE_CHECKING:
    from typestore.c.calls import Call

ADVICE = 'if clang or typestore built both sides, use Abi.for_target(triple, compiler="clang")'


def layout_dispute(t: ts.Type, abi: ts.DataLayout) -> str | None:
    """Why the platform's compiler may lay out this type, or one that it holds, otherwise."""
    model = model_named(str(abi.triple))
    if getattr(abi, "compiler", None) or type(model) is not SystemV:
        return None
    moved = x86_64_gcc._moved_bit_field(t, model)
    return None if moved is None else f"gcc lays out the bit-fields of {moved:.80} otherwise"


def call_dispute(call: Call) -> str | None:
    model = model_named(call.triple)
    if getattr(call.layout, "compiler", None) or type(model) is not SystemV:
        return None
    found = next(x86_64_gcc.differences(model, call), None)
    return found and f"{found}; {ADVICE}"
