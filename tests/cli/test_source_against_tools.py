"""`layout --source` beside pahole, clang and rustc."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import run

INTEGERS = {"char": 8, "short": 16, "int": 32, "unsigned": 32, "long": 64}
SCALARS = [*INTEGERS, "float", "double", "long double", "void *"]
HEADERS = "dirent elf netinet/ip netinet/tcp pthread signal stdio sys/stat sys/timex ucontext"
PAHOLE_MEMBER = re.compile(
    r"^\t(?!\t)(?P<declaration>.*); (?:\*/)? *"
    r"/\* +(?P<byte>\d+)(?:: *(?P<bit>\d+))? +(?P<size>\d+) \*/$",
    re.MULTILINE,
)


def generated(count, language, *, attributes):
    rng, text, usable, bases = random.Random(17), "", [], []

    def sometimes(*choices):
        return rng.choice(choices) if attributes and rng.random() < 0.2 else ""

    def member(name):
        kind, integer = rng.random(), rng.choice(list(INTEGERS))
        if kind < 0.25:
            name = "" if sometimes("unnamed") else name
            return f"{integer} {name} : {rng.randint(1, INTEGERS[integer])};"
        type = rng.choice(usable if kind < 0.4 and usable else SCALARS)
        array = f"[{rng.randint(1, 5)}]" if rng.random() < 0.2 else ""
        mark = sometimes("packed", "aligned(2)", "aligned(16)", "aligned(64)")
        return f"{type} {name}{array} {mark and f'__attribute__(({mark}))'};"

    for number in range(count):
        name, is_union = f"r{number}", rng.random() < 0.15
        body = "char first; " + " ".join(member(f"m{at}") for at in range(rng.randint(0, 6)))
        inherited = ""
        if language == "c++" and not is_union:
            chosen = rng.sample(bases, min(len(bases), rng.randint(0, 2)))
            inherited = f": {', '.join(chosen)}" * bool(chosen)
            body += rng.choice(["", "", " virtual void f() {}", " static int s;"])
            bases += [name] * (not chosen)
        keyword = "union" if is_union else "struct"
        mark, pack = sometimes("packed", "aligned(2)", "aligned(32)"), sometimes("1", "2", "8")
        text += f"#pragma pack({pack})\n{keyword} {mark and f'__attribute__(({mark}))'} "
        text += f"{name} {inherited} {{ {body} }} v{number};\n"
        usable += [f"{keyword} {name}"] * (language == "c" and number < count // 2)
    return text


def compile_both(source, language):
    flags = ["-x", language, "-w", "-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types"]
    run("clang-22", *flags, "-c", "-", "-o", "a.o", input=source)
    run("clang-22", *flags, "-S", "-emit-llvm", "-", "-o", "a.ll", input=source)


def by_pahole():
    """For each named struct: its size, its members' places in bits, and its unused bits."""
    records = {}
    text = run("pahole", "a.o", warns=True).decode()
    for name, body in re.findall(r"(?ms)^struct (\w+)[^\n]*\{$(.*?)^\}", text):
        members = []
        for it in PAHOLE_MEMBER.finditer(body):
            width = re.search(r":(\d+)\b", it["declaration"]) if it["bit"] else None
            size = int(width[1]) if width else 8 * int(it["size"])
            members.append((8 * int(it["byte"]) + int(it["bit"] or 0), size))
        totals = dict(
            re.findall(r"(?:\* |, )([a-z_ ]+): (\d+)", body[body.rindex("\n\t/* size") :])
        )
        units = {"sum holes": 8, "padding": 8, "sum bit holes": 1, "bit_padding": 1}
        unused = sum(bits * int(totals.get(what, 0)) for what, bits in units.items())
        # pahole says so when its own sums do not add up, as where a base's padding is used again.
        records[name] = int(totals["size"]), sorted(members), None if "ALERT" in body else unused
    return records


def unused_bits(table):
    holes = re.findall(r"(?m) (\d+)( bits?)?  \(padding\)$", table)
    return sum(int(size) * (1 if in_bits else 8) for size, in_bits in holes)


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("c", generated(150, "c", attributes=False)),
        ("c", generated(150, "c", attributes=True)),
        ("c++", generated(150, "c++", attributes=False)),
        ("c", "".join(f"#include <{it}.h>\n" for it in HEADERS.split())),
    ],
    ids=["plain", "attributes", "classes", "headers"],
)
def test_sizes_offsets_and_holes_are_paholes(cli, language, source):
    compile_both(source, language)
    ours = json.loads(cli("layout", "a.ll", "--source", "--json").out)
    tables = {
        it.partition(":")[0]: it for it in cli("layout", "a.ll", "--source").out.split("\n\n")
    }
    theirs = by_pahole()
    assert sum(unused is not None for _, _, unused in theirs.values()) > 30
    for name, (size, members, unused) in theirs.items():
        places = [(it["offset_in_bits"], it["size_in_bits"]) for it in ours[name]["members"]]
        assert (name, ours[name]["size"], sorted(places)) == (name, size, members)
        assert unused in (None, unused_bits(tables[name])), tables[name]


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu"])
def test_an_alignment_is_clangs_or_is_left_out(cli, target):
    source = generated(400, "c", attributes=True).replace("long m", "long long m")
    source = source.replace("long  :", "long long :")
    source += "".join(f"int a{at} = _Alignof(__typeof__(v{at}));\n" for at in range(400))
    flags = [f"--target={target}", "-xc", "-w", "-g", "-S", "-emit-llvm"]
    module = run("clang-22", *flags, "-", "-o-", input=source).decode()
    ours = json.loads(cli("layout", "a", "--source", "--json", a=module).out)
    theirs = {f"r{at}": int(it) for at, it in re.findall(r"@a(\d+) = .* i32 (\d+),", module)}
    known = {name: it["align"] for name, it in ours.items() if it["align"]}
    assert len(known) > 150 and known == {name: theirs[name] for name in known}


RUST = """
#![allow(dead_code)]
use std::mem::{align_of, offset_of, size_of};
#[repr(C)] struct Padded { a: u8, b: u64, c: u16 }
struct Reordered { a: u8, b: u64, c: u16 }
#[repr(C, packed(2))] struct Packed { a: u8, b: u64, c: () }
#[repr(align(64))] struct Aligned { a: u8, b: [u16; 3], c: Option<&'static u8> }
struct Pair<T> { a: T, b: u8, c: T }
union Either { a: u8, b: u32, c: [u8; 5] }
enum Shape { Dot, Circle { r: f64 }, Rect(u8, u32) }
macro_rules! report { ($($t:ty),*) => { $(
    std::hint::black_box(None::<&$t>);
    let offsets = [offset_of!($t, a), offset_of!($t, b), offset_of!($t, c)];
    println!("[{:?}, {}, {}, {:?}]", stringify!($t), size_of::<$t>(), align_of::<$t>(), offsets);
)* } }
fn main() {
    report!(Padded, Reordered, Packed, Aligned, Pair<u32>, Pair<u128>, Either);
    let shape = std::hint::black_box(Shape::Rect(1, 2));
    if let Shape::Rect(w, h) = &shape {
        let at = |field: *const u8| field as usize - &shape as *const _ as usize;
        let offsets = [at(w), at((h as *const u32).cast())];
        println!("[{}, {}, {:?}]", size_of::<Shape>(), align_of::<Shape>(), offsets);
    }
}
"""


def test_rust_records_are_as_rustc_lays_them_out(cli):
    Path("demo.rs").write_text(RUST)
    run("rustc", "-g", "--emit=llvm-ir,link", "demo.rs")
    *structs, enum = map(json.loads, subprocess.check_output([f".{os.sep}demo"]).splitlines())
    ours = json.loads(cli("layout", "demo.ll", "--source", "--json").out)
    assert len(structs) == 7
    for name, *expected in structs:
        it = ours[f"demo::{name}"]
        offsets = [member["offset_in_bits"] / 8 for member in it["members"]]
        assert [it["size"], it["align"], offsets] == expected
    shape = ours["demo::Shape"]
    assert [(it["name"], it["tag"]) for it in shape["variants"]] == [
        ("Dot", 0),
        ("Circle", 1),
        ("Rect", 2),
    ]
    offsets = [it["offset_in_bits"] / 8 for it in shape["variants"][2]["members"]]
    assert [shape["size"], shape["align"], offsets] == enum
    assert "padding: 13 bytes in 2 holes" in cli("layout", "demo.ll", "--source", "Padded").out
