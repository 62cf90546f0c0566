"""`unify` beside a recursive function on plain interned classes.

Each pair is a type with variables, and an instance of it. The plain function has less to do: it
leaves bound variables inside the values of its result.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore import unify
from typestore.kinds import Parametric

_CONSTRUCTORS = [("List", 1), ("Option", 1), ("Map", 2), ("fn", 3)]
_SIZES = {"a call's types, 2 deep": (2, 4000), "4 deep": (4, 1000), "10 deep": (10, 30)}


class Variable(Parametric, kind="benchmark.variable"):
    number: int


class Applied(Parametric, kind="benchmark.applied"):
    name: str
    args: tuple[ts.Type, ...]


class PlainVariable:
    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number


class PlainApplied:
    __slots__ = ("args", "name")

    def __init__(self, name: str, args: tuple[Any, ...]) -> None:
        self.name, self.args = name, args


def plain_unify(a: Any, b: Any, bound: dict[Any, Any]) -> dict[Any, Any]:
    while a in bound:
        a = bound[a]
    while b in bound:
        b = bound[b]
    if a is b:
        return bound
    if isinstance(a, PlainVariable):
        if _occurs(a, b, bound):
            raise TypeError("a variable would hold itself")
        bound[a] = b
    elif isinstance(b, PlainVariable):
        plain_unify(b, a, bound)
    elif a.name == b.name and len(a.args) == len(b.args):
        for left, right in zip(a.args, b.args):  # noqa: B905, since a keyword would slow the peer
            plain_unify(left, right, bound)
    else:
        raise TypeError("the types differ")
    return bound


def _occurs(variable: Any, t: Any, bound: dict[Any, Any]) -> bool:
    while t in bound:
        t = bound[t]
    if isinstance(t, PlainVariable):
        return t is variable
    for it in t.args:  # noqa: SIM110, since a generator would slow the peer
        if _occurs(variable, it, bound):
            return True
    return False


def generate(
    variable: Callable[..., Any], applied: Callable[..., Any], depth: int, count: int
) -> list[tuple[Any, Any]]:
    chance = random.Random(22)
    scalars = [applied(name, ()) for name in ("i32", "f64", "bool")]

    def pair(depth: int, leaves: list[tuple[Any, Any]]) -> tuple[Any, Any]:
        if not depth:
            return chance.choice(leaves)
        name, arity = chance.choice(_CONSTRUCTORS)
        lefts, rights = zip(*[pair(depth - 1, leaves) for _ in range(arity)], strict=True)
        return applied(name, lefts), applied(name, rights)

    ground = [(it, it) for it in scalars]
    pairs = []
    for _ in range(count):
        leaves = [(variable(it), pair(chance.randrange(3), ground)[0]) for it in range(3)]
        pairs.append(pair(depth, leaves + ground[:1]))
    return pairs


def _is_variable(t: ts.Type) -> bool:
    return isinstance(t, Variable)


def _jobs(depth: int, count: int) -> list[Job]:
    ctx = ts.Context()
    ours = generate(partial(Variable, ctx), partial(Applied, ctx), depth, count)
    plain = generate(cache(PlainVariable), cache(PlainApplied), depth, count)
    return [
        lambda: [len(unify(a, b, _is_variable)) for a, b in ours],
        lambda: [len(plain_unify(a, b, {})) for a, b in plain],
    ]


def main() -> None:
    rows = [["unify", "typestore", "plain classes"]]
    for title, (depth, count) in _SIZES.items():
        jobs = _jobs(depth, count)
        assert jobs[0]() == jobs[1](), "the contenders disagree"
        ours, plain = least_in_turns([partial(jobs.__getitem__, at) for at in (0, 1)], 15)
        rows.append(
            [title, duration(ours / count), f"{duration(plain / count)} ({ratio(ours / plain)})"]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
