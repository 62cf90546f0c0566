"""Opens the pickles of a `Call` and a `Passing` that hold a triple, and attributes as text."""

from __future__ import annotations

import re
from typing import Any

from typestore.c.abi import Abi
from typestore.c.calls import Call
from typestore.c.disputes import call_dispute
from typestore.c.passing import Attributes, Passing
from typestore.formats import llvm
from typestore.formats.llvm.lexer import scan


def stored_call(*state: Any) -> Call:
    triple, function, extra, signature, result, arguments = state
    return Call(Abi.for_target(triple), function, extra, signature, result, arguments, call_dispute)


def stored_passing(*state: Any) -> Passing:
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
