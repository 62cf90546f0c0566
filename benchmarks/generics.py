"""One whole job: check and lay out a program of generic structs, with three kinds of class.

Each definition is `struct D<T> { ... }`. A field is `T`, an integer, a reference to any definition,
or an earlier definition by value. To check it is to resolve its fields, and to see that their names
differ. Then each definition is laid out for one integer type.
"""

from __future__ import annotations

import importlib.util
import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore.kinds import Identified, Parametric

# "T", a width, ("ref", expression) or ("use", the definition's name, expression).
Expression = Any
Program = dict[str, list[tuple[str, Expression]]]
_WIDTHS = (8, 16, 32, 64)


def generate(count: int) -> Program:
    chance = random.Random(22)
    program: Program = {}
    for number in range(count):
        fields: list[Expression] = ["T", chance.choice(_WIDTHS)]
        fields.append(("ref", ("use", f"D{chance.randrange(count)}", "T")))
        if number:
            argument = chance.choice(["T", chance.choice(_WIDTHS)])
            fields.append(("use", f"D{chance.randrange(number)}", argument))
        chance.shuffle(fields)
        program[f"D{number}"] = list(zip("abcd", fields, strict=False))
    return program


def check_names(fields: Any) -> None:
    if len({name for name, _ in fields}) != len(fields):
        raise TypeError("two fields have one name")


class Parameter(Parametric, kind="benchmark.parameter"):
    name: str


class Reference(Parametric, kind="benchmark.reference"):
    target: ts.Type

    def lower(self) -> ts.Type:
        return self.context.ptr


class Definition(Identified[tuple[tuple[str, ts.Type], ...]], kind="benchmark.definition"):
    name: str

    def verify(self) -> None:
        check_names(self.body or ())


class Instance(Parametric, kind="benchmark.instance"):
    definition: Definition
    argument: ts.Type

    def lower(self) -> ts.Type:
        ctx = self.context
        mapping = {Parameter(ctx, "T"): self.argument}
        return ctx.literal([ts.substitute(field, mapping) for _, field in self.definition.body])


def with_typestore(program: Program) -> list[int]:
    ctx, layout = ts.Context(), ts.DataLayout.for_target("x86_64-linux-gnu")

    def resolve(it: Expression) -> ts.Type:
        if type(it) is not tuple:
            return Parameter(ctx, "T") if it == "T" else ctx.integer(it)
        if it[0] == "ref":
            return Reference(ctx, resolve(it[1]))
        return Instance(ctx, Definition(ctx, it[1]), resolve(it[2]))

    for name, fields in program.items():
        Definition(ctx, name).set_body(tuple([(field, resolve(it)) for field, it in fields]))
    return [layout.alloc_size(resolve(("use", name, 32))) for name in program]


def by_hand(classes: Callable[[], Any], program: Program) -> list[int]:
    """With classes that only hold their fields, and substitution and layout written out."""
    Int, Param, Ref, Use = classes()
    bodies: dict[str, Any] = {}

    def resolve(it: Expression) -> Any:
        if type(it) is not tuple:
            return Param("T") if it == "T" else Int(it)
        return Ref(resolve(it[1])) if it[0] == "ref" else Use(it[1], resolve(it[2]))

    def substitute(t: Any, argument: object) -> Any:
        if isinstance(t, Ref):
            return Ref(substitute(t.target, argument))
        if isinstance(t, Use):
            return Use(t.definition, substitute(t.argument, argument))
        return argument if isinstance(t, Param) else t

    @cache
    def measure(t: Any) -> tuple[int, int]:
        if not isinstance(t, Use):
            size = 8 if isinstance(t, Ref) else t.width // 8
            return size, size
        end, strictest = 0, 1
        for _, field in bodies[t.definition]:
            size, align = measure(substitute(field, t.argument))
            end, strictest = end + -end % align + size, max(strictest, align)
        return end + -end % strictest, strictest

    for name, fields in program.items():
        bodies[name] = tuple([(field, resolve(it)) for field, it in fields])
        check_names(bodies[name])
    return [measure(resolve(("use", name, 32)))[0] for name in program]


def plain_classes() -> list[type]:
    table: dict[object, Any] = {}

    def new(cls: Any, *fields: object) -> Any:
        key = (cls, *fields)
        found = table.get(key)
        if found is None:
            found = table[key] = object.__new__(cls)
            for name, value in zip(cls.__slots__, fields, strict=True):
                setattr(found, name, value)
        return found

    shapes = [("width",), ("name",), ("target",), ("definition", "argument")]
    return [type("Plain", (), {"__slots__": it, "__new__": new}) for it in shapes]


def _xdsl_classes() -> Any:
    from benchmarks.contenders.with_xdsl import GENERIC_CLASSES

    return GENERIC_CLASSES


def main(count: int = 10_000) -> None:
    program = generate(count)
    jobs: dict[str, Job] = {
        "typestore": partial(with_typestore, program),
        "plain classes": partial(by_hand, plain_classes, program),
    }
    if importlib.util.find_spec("xdsl"):
        jobs["xDSL"] = partial(by_hand, _xdsl_classes, program)
    sizes = [job() for job in jobs.values()]
    assert all(it == sizes[0] for it in sizes), "the contenders disagree"
    ours, *others = least_in_turns([partial(jobs.__getitem__, title) for title in jobs], 5)
    cells = [duration(ours), *[f"{duration(it)} ({ratio(ours / it)})" for it in others]]
    print_table([["", *jobs], [f"check and lay out {count:,} generic definitions", *cells]])


if __name__ == "__main__":
    main()
