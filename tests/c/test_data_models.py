"""Every row of the table of data models, compared with clang."""

import json
import re
import subprocess
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings

import typestore as ts
from tests.c.source import FLAGS, declare, definitions
from tests.support import command_line, shared
from typestore import c
from typestore.c import data_models
from typestore.c.source import records_of
from typestore.c.types import layout_in_c
from typestore.strategies import c_records
from typestore.strategies.c_types import FEATURES, SCALARS

SYSTEMS = {
    "x86_64": "linux-gnu linux-gnux32 linux-android netbsd apple-darwin windows-msvc windows-gnu"
    " windows-cygnus windows-itanium uefi scei-ps4 managarm",
    "i686": "linux-gnu linux-android apple-darwin windows-msvc windows-gnu elfiamcu",
    "aarch64": "linux-gnu apple-darwin windows-msvc windows-gnu",
    "aarch64_be": "linux-gnu",
    "arm64_32": "apple-watchos",
    "armv7": "linux-gnueabihf linux-androideabi netbsd apple-ios windows-msvc",
    "armv7k": "apple-watchos",
    "armv5te": "linux-gnueabi",
    "armebv7r": "none-eabi",
    "thumbv6m": "none-eabi",
    "thumbv7em": "none-eabi none-eabihf",
    "powerpc": "linux-gnu netbsd",
    "powerpc64": "linux-gnu linux-musl scei-lv2",
    "powerpc64le": "linux-gnu",
    "mips": "linux-gnu",
    "mips64el": "linux-gnuabi64 linux-gnuabin32 freebsd",
    "wasm32": "wasi emscripten linux-muslwali",
    "spirv64": "unknown amd-amdhsa",
}
ALONE = (
    "amdgcn arc avr bpfeb csky dxil hexagon lanai loongarch32 loongarch64 m68k msp430 nvptx nvptx64"
    " r600 riscv32 riscv64 s390x sparc sparcv9 spir spirv tce ve wasm64 xcore xtensa"
)
TRIPLES = [f"{it}-{system}" for it, systems in SYSTEMS.items() for system in systems.split()]
TRIPLES += ALONE.split()
_LAYOUT = re.compile(
    r"Type: (?:struct|union) (\w+)\s+Layout: <ASTRecordLayout\s+Size:(\d+)\s+(?:DataSize:\d+\s+)?"
    r"Alignment:(\d+)\s+FieldOffsets: \[(.*)\]"
)
_MANTISSAS = {"float": 24, "double": 53, "x86_fp80": 64, "ppc_fp128": 106, "fp128": 113}


def clang(layout, text, *options):
    target = f"--target={layout._target.triple}"
    command = command_line("clang-22", target, *FLAGS, "-fsyntax-only", "-ferror-limit=0", "-")
    return subprocess.run([*command, *options], input=text, text=True, capture_output=True)


def measures(layout, record):
    found = layout.type_layout(record)
    return found.size, found.align, [it.offset_in_bits for it in found.members]


@cache
def drawn_records():
    found = []

    @settings(max_examples=2 * settings().max_examples)
    @given(c_records(ts.Context(), scalars=SCALARS, features=FEATURES))
    def collect(record):
        found.append(record)

    collect()
    return records_of(found)


def test_each_row_has_a_triple():
    parts = [ts.parse_triple(it) for it in TRIPLES]
    for row in data_models._ROWS:
        assert any(data_models._fits(row, it) for it in parts), row


@pytest.mark.parametrize("triple", TRIPLES)
def test_scalars(triple):
    layout, ctx = ts.DataLayout.for_target(triple), ts.Context()
    model, lines, lacking = data_models.model_of(layout), [], set()
    types = [c.Scalar(ctx, it) for it in SCALARS]
    types += [c.Pointer(ctx, types[0]), *[ctx.vector(ctx.i8, 2**it) for it in range(8)]]
    for size in (1, 2, 3, 7, 15, 17):
        types.append(c.Record(ctx, f"R{size}"))
        types[-1].define([c.Member("a", c.Array(ctx, c.Scalar(ctx, "char"), size))])
    for t in [*types, *[c.Atomic(ctx, it) for it in types]]:
        try:
            found = layout_in_c(t, layout)
            holds = f"sizeof({declare(t, '')}) == {found.size}"
            lines.append(f"{holds} && _Alignof({declare(t, '')}) == {found.align}")
        except ts.UnsupportedTypeError:
            lines.append(f"sizeof({declare(t, '')})")
            lacking.add(lines[-1])
    lines.append(f"((char)-1 < 0) == {int(model.char_is_signed)}")
    lines.append(f"__LDBL_MANT_DIG__ == {_MANTISSAS[model.long_double]}")
    checks = "".join(f'_Static_assert({it}, "");\n' for it in lines)
    errors = clang(layout, f"{definitions(types)}#line 1\n{checks}").stderr
    assert {lines[int(it) - 1] for it in re.findall(r">:(\d+):\d+: error", errors)} == lacking
    assert lacking or not errors


@pytest.mark.no_cover
@pytest.mark.parametrize("triple", TRIPLES)
def test_generated_records(triple):
    layout, ours = ts.DataLayout.for_target(triple), {}
    has_doubles = data_models.model_of(layout).double == "double"
    # Each target takes a third of them. Some have a scalar or a width that it lacks.
    for it in drawn_records()[TRIPLES.index(triple) % 3 :: 3]:
        with suppress(ts.UnsupportedTypeError, ts.InvalidTypeError):
            if has_doubles or not re.search(r"__typeof__\((double|long)", definitions([it])):
                measures(layout, it)
                ours[it] = None
    records = [it for it in records_of(ours) if it in ours]
    uses = "".join(f"int size_of_{it.name} = sizeof({it});\n" for it in records)
    done = clang(layout, definitions(records) + uses, "-Xclang", "-fdump-record-layouts-simple")
    theirs = {
        name: (int(size) // 8, int(align) // 8, json.loads(f"[{offsets}]"))
        for name, size, align, offsets in _LAYOUT.findall(done.stdout)
    }
    assert len(records) >= 20 and not done.stderr
    for it in records:
        assert measures(layout, it) == theirs[it.name], definitions([it])


@pytest.mark.no_cover
def test_every_recorded_layout():
    from tests.c.test_corpus import c_type

    for line in shared("c_targets.jsonl")[0].read_text().splitlines():
        case, ctx, records = json.loads(line), ts.Context(), {}
        for it in case["records"]:
            record = records[it["name"]] = c.Record(ctx, it["name"], it["union"])
            members = [
                c.Member(
                    m["name"], c_type(ctx, records, m["type"]), bits=m["bits"], align=m["align"]
                )
                for m in it["members"]
            ]
            record.define(members, packed=it["packed"], align=it["align"])
            found = measures(ts.DataLayout.for_target(case["target"]), record)
            assert found == (it["size"], it["alignment"], it["offsets_in_bits"]), case["target"]


@pytest.mark.parametrize(
    ("triple", "name"),
    [("powerpc64-ibm-aix", "AIX"), ("s390x-zos", "z/OS"), ("aarch64-linux-gnu_ilp32", "ILP32")],
)
def test_a_target_with_other_rules_is_refused_by_name(ctx, triple, name):
    with pytest.raises(ts.UnsupportedTypeError, match=name):
        ts.DataLayout.for_target(triple).alloc_size(c.Scalar(ctx, "int"))


def test_a_big_endian_record_is_unpacked(ctx):
    record, half = c.Record(ctx, "r"), c.Scalar(ctx, "unsigned short")
    record.define([c.Member("a", half, bits=4), c.Member("b", half, bits=12), c.Member("c", half)])
    layout = ts.DataLayout.for_target("powerpc-linux-gnu")
    assert layout.unpack(record, bytes.fromhex("1234 0005")) == {"a": 1, "b": 0x234, "c": 5}
