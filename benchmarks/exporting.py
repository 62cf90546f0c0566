"""Times the first `to_llvmlite` and the first `debug_type` of a struct, beside llvmlite by hand."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import least_in_turns
from typestore import data
from typestore.interop.llvmlite import debug_type, to_llvmlite

LAYOUT = ts.DataLayout.for_target("x86_64-unknown-linux-gnu")
_WIDTHS = (8, 16, 32, 64)

# A field is a name and the position of its type, among the integers and then the structs.
Body = list[tuple[str, int]]
Job = Callable[[], object]


def bodies(count: int) -> list[Body]:
    """Each has 3 to 7 fields, of which one is an earlier struct."""
    chance, found = random.Random(0), []
    for number in range(count):
        kinds = [chance.randrange(len(_WIDTHS)) for _ in range(chance.randint(3, 7))]
        if number:
            kinds[chance.randrange(len(kinds))] = len(_WIDTHS) + chance.randrange(number)
        found.append([(f"f{number}_{at}", kind) for at, kind in enumerate(kinds)])
    return found


class Plain:
    """A compiler's own class for a type, which keeps what llvmlite has made for it."""

    __slots__ = ("align", "debug", "fields", "llvm", "name", "size")

    def __init__(self, name: str, fields: list[tuple[str, Plain]], size: int = 0) -> None:
        self.name, self.size, self.align = name, size, size or 1
        self.fields: list[tuple[str, Plain, int]] = []
        self.llvm: Any = None
        self.debug: Any = None
        for label, it in fields:
            offset = -(-self.size // it.align) * it.align
            self.fields.append((label, it, offset))
            self.size, self.align = offset + it.size, max(self.align, it.align)
        self.size = -(-self.size // self.align) * self.align


def our_structs(count: int) -> list[ts.Type]:
    """Their sizes have been asked for, as a compiler's have been by the time that it emits."""
    ctx = ts.Context()
    types: list[ts.Type] = [data.Int(ctx, it) for it in _WIDTHS]
    for body in bodies(count):
        types.append(data.Struct(ctx, [(name, types[kind]) for name, kind in body]))
        LAYOUT.alloc_size(types[-1])
    return types[len(_WIDTHS) :]


def plain_structs(count: int, module: Any) -> list[Plain]:
    types = [Plain(f"i{it}", [], it // 8) for it in _WIDTHS]
    for it in types:
        fields = {"name": it.name, "size": 8 * it.size, "encoding": ir.DIToken("DW_ATE_signed")}
        it.llvm, it.debug = ir.IntType(8 * it.size), module.add_debug_info("DIBasicType", fields)
    for number, body in enumerate(bodies(count)):
        types.append(Plain(f"s{number}", [(name, types[kind]) for name, kind in body]))
    return types[len(_WIDTHS) :]


def our_types(count: int) -> Job:
    structs, context = our_structs(count), ir.Context()
    return lambda: [to_llvmlite(it, context, layout=LAYOUT) for it in structs]


def types_by_hand(count: int) -> Job:
    def convert(struct: Plain) -> Any:
        if struct.llvm is None:
            struct.llvm = ir.LiteralStructType([convert(it) for _, it, _ in struct.fields])
        return struct.llvm

    structs = plain_structs(count, ir.Module())
    return lambda: [convert(it) for it in structs]


def our_debug_types(count: int, is_printed: bool = False) -> Job:
    structs, module = our_structs(count), ir.Module()
    return lambda: ([debug_type(module, LAYOUT, it) for it in structs], is_printed and str(module))


def debug_types_by_hand(count: int, is_printed: bool = False) -> Job:
    module, member_tag = ir.Module(), ir.DIToken("DW_TAG_member")
    structs, struct_tag = plain_structs(count, module), ir.DIToken("DW_TAG_structure_type")

    def describe(struct: Plain) -> None:
        members = []
        for name, it, offset in struct.fields:
            place = {"baseType": it.debug, "size": 8 * it.size, "offset": 8 * offset}
            fields = {"tag": member_tag, "name": name, **place}
            members.append(module.add_debug_info("DIDerivedType", fields))
        sizes = {"size": 8 * struct.size, "align": 8 * struct.align}
        whole = {"tag": struct_tag, "name": struct.name, "elements": members, **sizes}
        struct.debug = module.add_debug_info("DICompositeType", whole)

    return lambda: ([*map(describe, structs)], is_printed and str(module))


def main() -> None:
    rows = [["", "typestore", "by hand", "ratio"]]
    printed = (
        partial(our_debug_types, is_printed=True),
        partial(debug_types_by_hand, is_printed=True),
    )
    cases: list[tuple[str, int, Sequence[Callable[[int], Job]]]] = [
        ("the first `to_llvmlite` of a struct", 10_000, [our_types, types_by_hand]),
        ("the first `debug_type` of a struct", 1_000, [our_debug_types, debug_types_by_hand]),
        ("that, and the module's text", 1_000, printed),
    ]
    for title, count, preparers in cases:
        ours, theirs = least_in_turns([partial(it, count) for it in preparers], 5)
        rows.append([title, duration(ours / count), duration(theirs / count), ratio(ours / theirs)])
    print_table(rows)


if __name__ == "__main__":
    main()
