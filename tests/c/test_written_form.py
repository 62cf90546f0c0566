"""The LLVM form that the writers give a C record, as LLVM itself lays it out and moves it."""

import re
from random import Random

import pytest

from tests.c.clang import TRIPLES, drawn_calls
from tests.support import run
from typestore import c
from typestore.c.source import records_of
from typestore.formats import llvm


def used_bytes(layout, t):
    found = layout.type_layout(t)
    if found.category == "array":
        inner = used_bytes(layout, found.element)
        return {n * found.stride + it for n in range(found.count or 0) for it in inner}
    if found.category not in ("struct", "union", "complex"):
        return set(range(layout.store_size(t)))
    used = set()
    for it in found.members:
        start, end = it.offset_in_bits // 8, (it.offset_in_bits + it.size_in_bits + 7) // 8
        if not it.is_bit_field:
            used |= {start + byte for byte in used_bytes(layout, it.type)}
        elif not it.is_padding:
            used |= set(range(start, end))
    return used


def functions(layout, n, record, data, used):
    """One gives its offset in `{ i8, T }`. The other copies it, and adds up what arrives."""
    # LLVM would not fold a pointer that is made of bytes.
    word = f"i{8 * layout.alloc_size(record.context.ptr)}"
    form = llvm.format_type(record, layout=layout).replace("ptr", word)
    wrapped = llvm.format_type(record.context.literal([record.context.i8, record]), layout=layout)
    text = "".join(f"\\{it:02X}" for it in data)
    yield f"define i64 @offset{n}() {{\n%p = getelementptr {wrapped}, ptr null, i32 0, i32 1"
    yield "%n = ptrtoint ptr %p to i64\nret i64 %n\n}"
    yield f"define i64 @sum{n}() {{\n%to = alloca [{len(data)} x i8]"
    yield f"store [{len(data)} x i8] zeroinitializer, ptr %to"
    yield f"%from = alloca [{len(data)} x i8]"
    yield f'store [{len(data)} x i8] c"{text}", ptr %from'
    yield f"%v = load {form}, ptr %from, align 1\nstore {form} %v, ptr %to, align 1"
    yield "%s0 = add i64 0, 0"
    for k, at in enumerate(used):
        yield f"%p{k} = getelementptr i8, ptr %to, i32 {at}\n%b{k} = load i8, ptr %p{k}"
        yield f"%w{k} = zext i8 %b{k} to i64\n%s{k + 1} = add i64 %s{k}, %w{k}"
    yield f"ret i64 %s{len(used)}\n}}"


@pytest.mark.parametrize("triple", TRIPLES)
def test_it_has_the_records_offset_and_keeps_every_members_bytes(triple):
    abi, random = c.Abi.for_target(triple), Random(0)
    records = records_of([function for function, _ in drawn_calls(triple)[::6]])
    records = [it for it in records if abi.size_of(it) <= 64]
    lines, expected = [f'target datalayout = "{abi.layout}"'], {}
    for n, record in enumerate(records):
        # With the top bit set, each byte may be part of a normal float, even of x87's.
        data = [random.randrange(0x81, 0xF0) for _ in range(abi.layout.alloc_size(record))]
        used = sorted(used_bytes(abi.layout, record))
        lines += functions(abi.layout, n, record, data, used)
        expected |= {f"offset{n}": abi.align_of(record), f"sum{n}": sum(data[at] for at in used)}
    folded = run("opt-22", "-S", "-O2", input="\n".join(lines)).decode()
    found = re.findall(r"@(\w+)\(\).*\n *ret i64 (\d+)", folded)
    assert len(records) > 30 and {name: int(value) for name, value in found} == expected
