"""Why a type has no size or no LLVM form. That is an answer too, and is remembered like one."""

from __future__ import annotations

from typing import NamedTuple

from typestore.engine.questions import Call, running
from typestore.errors import TypeStoreError, UnsizedTypeError
from typestore.types.node import Node
from typestore.types.paths import Way
from typestore.types.types import Type

LAYOUT_ADVICE = "; pass a DataLayout or a BufferLayout as layout="
VSCALE_ADVICE = "; ask for a size with vscale="
HOLDS_ITSELF = "holds itself by value"


class Refusal(NamedTuple):
    """The way to the part that is to blame, and the rest of a sentence about that part."""

    way: Way
    reason: str
    # What a `lower()` raised. With None, the caller picks the error.
    error: type[TypeStoreError] | None = None

    def within(self, outer: Type, position: int | str | None = None) -> Refusal:
        return Refusal(self.way.entered_from(outer, position), self.reason, self.error)

    def __str__(self) -> str:
        return f"{self.way} {self.reason}"


def refuse(t: Type, reason: str) -> Refusal:
    return Refusal(Way.at(t), reason)


def as_error(refusal: Refusal, usual: type[TypeStoreError]) -> TypeStoreError:
    """If the error passes through a `lower()`, `behind` gives the refusal back."""
    kind = refusal.error or usual
    is_plain = kind is UnsizedTypeError and ";" not in refusal.reason
    error = kind(str(refusal) + ", so there is no layout to give" * is_plain)
    call = _call_about(refusal.way.steps[0][0])
    if call is not None:
        call.latest_refusal = (error, refusal._replace(error=kind))
    return error


def behind(error: Exception, t: Type) -> Refusal | None:
    call = _call_about(t)
    latest, refusal = (call and call.latest_refusal) or (None, None)
    return refusal if latest is error else None


def _call_about(t: Node) -> Call | None:
    """It may be another thread's, to which a note does no harm."""
    question = running(t.context)
    call: Call | None = None if question is None else question.call
    return call


def from_error(error: UnsizedTypeError, t: Type) -> Refusal:
    """The refusal for an error that the lowering of this type has raised."""
    if (inner := behind(error, t)) is not None:
        return inner.within(t)
    # The caller's vscale does not reach a hook, so that advice would be wrong.
    reason = str(error).removesuffix(VSCALE_ADVICE)
    return Refusal(Way.at(t), f"cannot be lowered: {reason}", UnsizedTypeError)
