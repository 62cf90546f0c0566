"""Finds the types for some variables that make two types one.

This is Huet's algorithm. Two types that have been matched are merged, as in union-find, so no pair
comes up twice. That a variable does not hold itself is checked once, at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, TypeVar

from typestore.engine.states import BY_CONTENT, BY_FIELDS
from typestore.engine.storage import key_children
from typestore.errors import UnificationError
from typestore.graph.twins import check_beside, checked_mapping, make_twins
from typestore.kinds.slots import differ_only_in_types
from typestore.kinds.values import places_of_types
from typestore.support.arguments import require
from typestore.support.identity import IdentityMap
from typestore.types.paths import chain
from typestore.types.spelling import brief
from typestore.types.types import Type

T = TypeVar("T", bound=Type)

# On a stack, this lies above a type whose parts are being visited. It is also that type's twin.
_OPEN = object()
_TO_MAKE = object()


def unify(
    a: Type, b: Type, is_variable: Callable[[Type], object], mapping: Mapping[T, Type] | None = None
) -> dict[Type, Type]:
    """A new dict from variables to types, under which `substitute` makes `a` and `b` one type.

    It extends `mapping`, and none of its values holds one of its keys. Of two variables, `a`'s is
    bound to `b`'s. No body is entered. If there is no such dict, it raises UnificationError.
    Its time is linear in the two types and in `mapping`.

    >>> from typestore import Context
    >>> ctx = Context()
    >>> t = ctx.identified("T")
    >>> unify(ctx.array(t, 2), ctx.array(ctx.i8, 2), lambda it: it is t)
    {<StructType %T>: <IntegerType i8>}
    """
    if not isinstance(a, Type):
        require(a, Type, "the first type")
    check_beside(a, b, "the second type")
    check_beside(b, a, "the first type")
    if not callable(is_variable):
        raise TypeError(f"is_variable must be a function, not {type(is_variable).__name__}")
    bindings = {} if mapping is None else checked_mapping(mapping, a).copy()
    _bind(a, b, is_variable, bindings)
    if _hold_a_key(bindings):
        _resolve(a, b, bindings)
    return bindings


def _bind(a: Type, b: Type, is_variable: Any, bindings: dict[Any, Any]) -> None:
    # A type that is its own leader is known not to be a variable.
    leaders, given = IdentityMap.__new__(IdentityMap), bindings if bindings else None
    # The left type of the pair entered last, where to go on after it, and the trail before.
    trail: Any = None
    lefts: tuple[Any, ...] = (a,)
    rights: tuple[Any, ...] = (b,)
    at = 0
    while at < len(lefts) or trail is not None:
        if at == len(lefts):
            _, lefts, rights, at, trail = trail
            continue
        left, right = _leader(lefts[at], leaders, given), _leader(rights[at], leaders, given)
        at += 1
        if left is right:
            continue
        if leaders.get(left) is None and is_variable(left):
            bindings[left] = right
            leaders.put(left, right)
        elif leaders.get(right) is None and is_variable(right):
            bindings[right] = left
            leaders.put(left, left)
            leaders.put(right, left)
        elif _differ_only_in_parts(left, right):
            leaders.put(left, right)
            leaders.put(right, right)
            trail = (left, lefts, rights, at, trail)
            lefts, rights, at = key_children(left), key_children(right), 0
        else:
            raise _mismatch(a, b, left, right, at, trail)


def _leader(node: Any, leaders: IdentityMap, given: dict[Any, Any] | None) -> Any:
    above = _above(node, leaders, given)
    while above is not None and above is not node:
        higher = _above(above, leaders, given)
        if higher is not None:
            leaders.put(node, higher)
        node, above = above, higher
    return node


def _above(node: Any, leaders: IdentityMap, given: dict[Any, Any] | None) -> Any:
    above = leaders.get(node)
    if above is None and given is not None:
        above = given.get(node)
        return None if above is node else above
    return above


def _differ_only_in_parts(one: Any, other: Any) -> bool:
    if type(one) is not type(other) or one._keying != other._keying:
        return False
    if one._keying == BY_FIELDS:
        return differ_only_in_types(one, other)
    return bool(
        one._keying == BY_CONTENT
        and one._label == other._label
        and one._flag == other._flag
        and len(one._children) == len(other._children)
    )


def _hold_a_key(bindings: dict[Any, Any]) -> bool:
    """Whether any of their values does. Most often none does, and nothing is left to resolve."""
    seen = IdentityMap.__new__(IdentityMap)
    for variable in bindings:
        seen.put(variable, True)
    pending: Any = (tuple(bindings.values()), None)
    while pending is not None:
        parts, pending = pending
        for part in parts:
            is_key = seen.get(part)
            if is_key is None:
                seen.put(part, False)
                pending = (key_children(part), pending)
            elif is_key:
                return True
    return False


def _resolve(a: Type, b: Type, bindings: dict[Any, Any]) -> None:
    """Substitutes the bindings in their own values, until no key is left in one."""
    twins = IdentityMap.__new__(IdentityMap)
    # The types whose twins are to be made, parts first.
    to_make = []
    pending = list(bindings)
    while pending:
        node = pending.pop()
        if node is _OPEN:
            node = pending.pop()
            twins.put(node, node)
            for part in _parts(node, bindings):
                if twins.get(part) is not part or bindings.get(node) is part:
                    twins.put(node, _TO_MAKE)
                    to_make.append(node)
                    break
        elif twins.get(node) is None:
            twins.put(node, _OPEN)
            pending += (node, _OPEN, *_parts(node, bindings))
        elif twins.get(node) is _OPEN:
            raise _cycle(a, b, node, pending, bindings)
    if to_make:
        make_twins(to_make, twins, bindings, None)
    for variable in bindings:
        bindings[variable] = twins.get(variable)


def _parts(node: Any, bindings: dict[Any, Any]) -> tuple[Any, ...]:
    value = bindings.get(node, node)
    return key_children(node) if value is node else (value,)


def _mismatch(a: Type, b: Type, left: Type, right: Type, at: int, trail: Any) -> UnificationError:
    steps = []
    while trail is not None:
        steps.append((trail[0], at - 1))
        at, trail = trail[3:]
    show = repr if brief(left) == brief(right) else brief
    path = chain([*steps[::-1], (left, None)], _show_step)
    reason = f"{show(left)} is not {show(right)}" + (f", at {path}" if steps else "")
    return UnificationError(f"cannot unify {brief(a)} with {brief(b)}: {reason}", left, right)


def _cycle(
    a: Type, b: Type, again: Type, pending: list[Any], bindings: dict[Any, Any]
) -> UnificationError:
    way = [node for node, above in pairwise(pending) if above is _OPEN]
    way = way[way.index(again) :]
    variables = {node for node in way if bindings.get(node, node) is not node}
    start = way.index(next(filter(variables.__contains__, way)))
    way = way[start:] + way[: start + 1]
    steps = [
        (node, None if node in variables else key_children(node).index(part))
        for node, part in pairwise(way)
    ]
    return UnificationError(
        f"cannot unify {brief(a)} with {brief(b)}: {brief(way[0])} would hold itself, "
        f"at {chain([*steps, (way[0], None)], _show_step)}",
        way[0],
        next((it for it in way if it not in variables), way[1]),
    )


def _show_step(step: tuple[Any, int | None]) -> str:
    node, at = step
    if at is None:
        return brief(node)
    if node._keying != BY_FIELDS:
        return f"{brief(node, 60)} {node._place(at)}"
    places = places_of_types(type(node)._parameters.fields, node._values)
    return f"{brief(node, 60)} {places[at]}"
