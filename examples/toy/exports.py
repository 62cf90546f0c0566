"""For `emit --header`: the C header of a program's `export fn`s."""

from __future__ import annotations

import typestore as ts
from toy.externs import prototype_of
from toy.lexer import CompileError
from toy.ssa import Unit
from toy.toy_types import Closure, Instance, Slice, points_at, show
from typestore import c

# The library would drop these marks, and `[]int` would be `int_`.
_WORDS = {"[]": "slice ", "[": "array ", "*": "pointer ", "&": "ref ", "fn(": "fn ", "(": "tuple "}


def to_header(root: Unit) -> str:
    if not root.exports:
        raise CompileError(root.start, "this program has no `export fn`")
    functions: dict[str, ts.Type] = {it.name: prototype_of(it) for it in root.exports}
    declarations: dict[str, ts.Type] = {}
    for of in _named_types(root):
        name = show(of)
        for mark, word in _WORDS.items():
            name = name.replace(mark, word)
        while name in functions or name in declarations:
            name += "_"
        declarations[name] = of
    try:
        return c.format_header(declarations | functions, root.abi)
    except ts.TypeStoreError as error:
        raise CompileError(root.start, str(error)) from None


def _named_types(root: Unit) -> list[ts.Type]:
    """The toy's records that the signatures spell, and those that they hold by value."""
    pending = [of for it in root.exports for of in (it.signature.result, *it.signature.params[1:])]
    pending.reverse()
    seen: dict[ts.Type, None] = {}
    spelled = set(pending)
    while pending:
        if (of := pending.pop()) in seen:
            continue
        seen[of] = None
        # Members' pointers are not followed, since they may lead to ever larger instances.
        inner = of.element if isinstance(of, Slice) else points_at(of)
        if inner and of in spelled:
            spelled.add(inner)
            pending.append(inner)
        if of.is_sized:
            found = root.layout.type_layout(of)
            pending += [it.type for it in found.all_members]
            pending += [found.element] if found.category == "array" and found.element else []
    return [it for it in seen if isinstance(it, ts.StructType | Instance | Slice | Closure)]
