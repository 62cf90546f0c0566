"""Times users' kinds beside *plain* classes, which a user would write in eight lines."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import typestore as ts
from benchmarks import generics, workload
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore.kinds import Identified, Parametric

TRIPLE = "x86_64-unknown-linux-gnu"
NAMES = ("a", "b", "c", "d")
_PLAIN: dict[object, Any] = {}


class PlainSlice:
    __slots__ = ("bound", "element")
    element: object
    bound: int

    def __new__(cls, element: object, bound: int) -> Any:
        key = (cls, element, bound)
        found = _PLAIN.get(key)
        if found is None:
            found = _PLAIN[key] = object.__new__(cls)
            found.element, found.bound = element, bound
        return found


class PlainTuple:
    __slots__ = ("items",)
    items: object

    def __new__(cls, items: object) -> Any:
        key = (cls, items)
        found = _PLAIN.get(key)
        if found is None:
            found = _PLAIN[key] = object.__new__(cls)
            found.items = items
        return found


class Slice(Parametric, kind="benchmark.slice"):
    element: ts.Type
    bound: int

    def lower(self) -> ts.Type:
        return self.context.array(self.element, self.bound)


class Checked(Parametric, kind="benchmark.checked"):
    element: ts.Type
    bound: int

    def verify(self) -> None:
        if self.bound < 0:
            raise ts.InvalidTypeError("a bound cannot be negative")


class Tuple(Parametric, kind="benchmark.tuple"):
    items: tuple[ts.Type, ...]


class Record(Identified[Any], kind="benchmark.record"):
    name: str


# Each of the following prepares a job of `count` steps, in a new context.


def _pairs(ctx: ts.Context, count: int) -> list[tuple[ts.Type, int]]:
    firsts = [body[0] for body in workload.bodies(count, ctx.integer)]
    return list(zip(firsts, workload.counts(count), strict=True))


def slices(count: int, kind: type[Slice | Checked] = Slice, *, again: bool = False) -> Job:
    ctx = ts.Context()

    def make(pairs: list[tuple[ts.Type, int]]) -> None:
        for element, bound in pairs:
            kind(ctx, element, bound)

    return _after_a_first_time(make, partial(_pairs, ctx, count), again)


def tuples(count: int, *, again: bool = False) -> Job:
    ctx = ts.Context()

    def make(bodies: list[Any]) -> None:
        for body in bodies:
            Tuple(ctx, body)

    return _after_a_first_time(make, partial(workload.bodies, count, ctx.integer), again)


def _plain_slices(count: int, *, again: bool = False) -> Job:
    def make(pairs: list[tuple[ts.Type, int]]) -> None:
        for element, bound in pairs:
            PlainSlice(element, bound)

    return _after_a_first_time(make, partial(_pairs, ts.Context(), count), again)


def _plain_tuples(count: int, *, again: bool = False) -> Job:
    def make(bodies: list[Any]) -> None:
        for body in bodies:
            PlainTuple(body)

    return _after_a_first_time(make, partial(workload.bodies, count, ts.Context().integer), again)


def _after_a_first_time(make: Callable[[Any], None], inputs: Callable[[], Any], again: bool) -> Job:
    """Repeated arguments are equal to the first, and are other objects."""
    _PLAIN.clear()
    if again:
        make(inputs())
    return partial(make, inputs())


def _each_of(statement: str, make: Callable[[ts.Context], object], count: int) -> Job:
    """The code is new each time, since the interpreter adapts it to the class that it meets."""
    names = {"Ours": Tuple, "Plain": PlainTuple}
    steps = "".join(f"\n  {line}" for line in statement.split("\n"))
    exec(f"def job(items):\n for t in items:{steps}", names)
    job: Any = names["job"]
    job([make(ts.Context())] * 100)
    return partial(job, [make(ts.Context())] * count)


def _a_slice(ctx: ts.Context) -> object:
    return Slice(ctx, ctx.i8, 1)


def _a_plain_slice(ctx: ts.Context) -> object:
    return PlainSlice(ctx.i8, 1)


def _a_record(ctx: ts.Context) -> object:
    record = Record(ctx, "r")
    record.set_body(ctx.i8)
    return record


def _records(count: int) -> Job:
    ctx = ts.Context()
    bodies = [tuple(zip(NAMES, it, strict=True)) for it in workload.bodies(count, ctx.integer)]
    named = list(zip(workload.names(count), bodies, strict=True))

    def make() -> None:
        for name, body in named:
            Record(ctx, name).set_body(body)

    return make


def _structs(count: int) -> Job:
    ctx = ts.Context()
    named = list(zip(workload.names(count), workload.bodies(count, ctx.integer), strict=True))

    def make() -> None:
        for name, body in named:
            ctx.define(name, body, field_names=NAMES)

    return make


def _first_sizes(count: int, make: Callable[[ts.Context, ts.Type, int], ts.Type]) -> Job:
    ctx = ts.Context()
    types = [make(ctx, *pair) for pair in _pairs(ctx, count)]
    return partial(_call_each, ts.DataLayout.for_target(TRIPLE).alloc_size, types)


def _call_each(call: Callable[[Any], object], items: Sequence[object]) -> None:
    for item in items:
        call(item)


_MATCH = "match t:\n  case {}(items=it): pass"
_NEW = ("plain, new", _plain_slices)
_READ = ("plain, a read", partial(_each_of, "t.bound", _a_plain_slice))
ROWS: dict[str, tuple[Callable[[int], Job], str, Callable[[int], Job]]] = {
    "new, of two fields": (slices, *_NEW),
    "new, of a tuple of four types": (tuples, "plain, new", _plain_tuples),
    "repeated, of two fields": (
        *(partial(slices, again=True), "plain, repeated"),
        partial(_plain_slices, again=True),
    ),
    "repeated, of a tuple of four types": (
        *(partial(tuples, again=True), "plain, repeated"),
        partial(_plain_tuples, again=True),
    ),
    "new, with a verify() that reads": (partial(slices, kind=Checked), *_NEW),
    "read a field": (partial(_each_of, "t.bound", _a_slice), *_READ),
    "read a body": (partial(_each_of, "t.body", _a_record), *_READ),
    "isinstance of another kind": (
        *(partial(_each_of, "isinstance(t, Ours)", _a_slice), "plain, the same"),
        partial(_each_of, "isinstance(t, Plain)", _a_plain_slice),
    ),
    "match another kind": (
        *(partial(_each_of, _MATCH.format("Ours"), _a_slice), "plain, the same"),
        partial(_each_of, _MATCH.format("Plain"), _a_plain_slice),
    ),
    "an Identified with four (name, type) pairs": (_records, *_NEW),
    "define with four field names": (_structs, *_NEW),
    "first size of a kind that lowers to an array": (
        *(partial(_first_sizes, make=Slice), "that of an array"),
        partial(_first_sizes, make=ts.Context.array),
    ),
}
# Quick steps are repeated more often, and slow ones less.
_SCALES: dict[object, float] = {_each_of: 20, _first_sizes: 0.25}


def main(count: int = 20_000, rounds: int = 11, only: str = "") -> None:
    table = [["", "typestore", "against", "its time"]]
    for title, (ours, peer, theirs) in ROWS.items():
        if only in title:
            steps = round(count * _SCALES.get(getattr(ours, "func", ours), 1))
            mine, other = least_in_turns([partial(ours, steps), partial(theirs, steps)], rounds)
            shown = f"{duration(other / steps)} ({ratio(mine / other)})"
            table.append([title, duration(mine / steps), peer, shown])
    print_table(table)
    if not only:
        generics.main()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kinds", description=__doc__)
    parser.add_argument("--count", type=int, default=20_000, help="types in each row")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--only", default="", help="a part of the titles of the rows to run")
    main(**vars(parser.parse_args()))
