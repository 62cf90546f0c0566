"""Mixed work: the type constructions of a real module, hits and misses as they come in it.

Each type that the module spells is one construction for each of its parts, as a front end or a
parser makes them. So is the signature of each function and each call.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import typestore as ts
from benchmarks.workload import once
from typestore.formats import llvm

ROW = "replay a real module's types"
FILE = "trace.txt"

_NAME = r'%"[^"]*"|%[-\w.$]+'
_AGGREGATE = r'[\[<{]+(?:\d+ x |\s)(?:%"[^"]*"|[^][{}<>]|[\[<{][^][{}<>]*[]>}])*[]>}]+'
_TYPE = re.compile(rf"(?<![\w.@!])(?:(?:i\d+|ptr|void|float|double)\b|{_NAME}|{_AGGREGATE})")
_SIGNATURE = re.compile(r"(?:define|declare|call|invoke) (.*?)[@%][^\s(]+\((.*)\)")


class Step(NamedTuple):
    """A call of a maker. Types are kept in numbered slots, and `parts` are slots too."""

    maker: str
    slot: int
    number: int
    parts: tuple[int, ...]


def record(module: str, folder: Path) -> None:
    ctx = ts.Context()
    llvm.parse_module(ctx, module)
    known = set(map(str, ctx.structs.values()))
    slots: dict[ts.Type, int] = {ctx.void: 0, ctx.f32: 1, ctx.f64: 2}

    def types_in(text: str) -> Iterator[ts.Type]:
        for spelling in _TYPE.findall(text):
            if spelling[0] != "%" or spelling in known:
                try:
                    yield llvm.parse_type(ctx, spelling)
                except ts.ParseError:
                    continue  # It is a constant, which looks like a type.

    def steps_of(t: ts.Type, is_definition: bool = False) -> Iterator[Step]:
        maker = _maker_of(t, is_definition)
        parts = () if maker == "named" else t.children
        for part in parts:
            yield from steps_of(part)
        if maker:
            slot = slots.setdefault(t, len(slots))
            number = getattr(t, "count", getattr(t, "width", slot))
            yield Step(maker, slot, number, tuple([slots.get(part, 1) for part in parts]))

    steps: list[Step] = []
    for line in module.splitlines():
        if " = type " in line:
            steps += steps_of(next(types_in(line)), is_definition=True)
        elif not line.startswith(("!", ";", "attributes", "target")):
            steps += [step for t in types_in(line) for step in steps_of(t)]
            if (call := _SIGNATURE.search(line)) and (results := list(types_in(call[1]))):
                params = [t for it in call[2].split(", ") for t in list(types_in(it))[:1]]
                steps.append([*steps_of(ctx.function(results[0], params))][-1])
    lines = [f"{it.maker} {it.slot} {it.number} {' '.join(map(str, it.parts))}\n" for it in steps]
    (folder / FILE).write_text("".join(lines))


def _maker_of(t: ts.Type, is_definition: bool) -> str | None:
    if isinstance(t, ts.StructType):
        return "define" if is_definition else "named" if t.is_identified else "literal"
    if isinstance(t, ts.FloatType | ts.SpecialType):
        return None  # Each is a constant, and no construction.
    return type(t).__name__.removesuffix("Type").lower()


def load(folder: Path) -> list[Step]:
    lines = (folder / FILE).read_text().splitlines() if (folder / FILE).exists() else []
    return [
        Step(maker, int(slot), int(number), tuple(map(int, parts)))
        for maker, slot, number, *parts in map(str.split, lines)
    ]


def replay(steps: Sequence[Step], makers: Mapping[str, Any], constants: list[Any]) -> float:
    """Seconds for each step. The loop that picks the arguments counts, as it does in C++."""
    slots = constants + [None] * len(steps)
    names = {it.slot: f"struct.s{it.slot}" for it in steps}
    calls = [
        (
            sys.intern(it.maker),
            makers[it.maker],
            it.slot,
            names[it.slot] if it.maker in ("named", "define") else it.number,
            it.parts[0] if it.parts else 0,
            _getter(it.parts[1:] if it.maker == "function" else it.parts),
        )
        for it in steps
    ]

    def run() -> None:
        for maker, make, slot, label, first, get_parts in calls:
            if maker == "pointer":
                slots[slot] = make()
            elif maker == "integer" or maker == "named":
                slots[slot] = make(label)
            elif maker == "function":
                slots[slot] = make(slots[first], get_parts(slots))
            elif maker == "literal":
                slots[slot] = make(get_parts(slots))
            elif maker == "define":
                make(label, get_parts(slots))
                slots[slot] = makers["named"](label)
            else:
                slots[slot] = make(slots[first], label)

    return once(run) / len(steps)


def _getter(parts: Sequence[int]) -> Callable[[list[Any]], Any]:
    if len(parts) > 1:
        return itemgetter(*parts)
    return itemgetter(slice(parts[0], parts[0] + 1) if parts else slice(0))
