"""Opens the pickles of a `Call` and a `Passing` that hold a triple, and attributes as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from typestore.c.calls import Call
from typestore.c.disputes import call_dispute
from typestore.c.passing import Attributes, Passing
from typestore.layout.data_layout import DataLayout


def accept_stored_calls(abi_for: Callable[[str], DataLayout]) -> None:
    """Those two classes cannot do it themselves, since `Abi` imports them."""

    def stored_call(*state: Any) -> Call:
        triple, function, extra, signature, result, arguments = state
        return Call(abi_for(triple), function, extra, signature, result, arguments, call_dispute)

    _accept_lists(Call, stored_call)
    _accept_lists(Passing, _stored_passing)


def _accept_lists(kind: Any, convert: Callable[..., object]) -> None:
    def set_state(self: object, state: dict[str, object] | list[object]) -> None:
        vars(self).update(vars(convert(*state)) if isinstance(state, list) else state)

    kind.__setstate__ = set_state


def _stored_passing(*state: Any) -> Passing:
    from typestore.formats import llvm  # Few programs need it loaded.
    from typestore.formats.llvm.lexer import scan

    t, mode, pieces, words = state
    found: dict[str, Any] = {}
    for word in words:
        name, *rest = re.split("[ (]", word.removesuffix(")"), maxsplit=1)
        if not rest:
            found["extension"] = name
        elif name.startswith("align"):
            found[name] = int(rest[0])
        else:
            for struct in re.findall(r'%(?:"[^"]*"|[-\w.$]+)', rest[0]):
                t.context.identified(scan(struct).take_name())
            found[name] = llvm.parse_type(t.context, rest[0])
    return Passing(t, mode, pieces, (Attributes(**found),) * len(pieces))
