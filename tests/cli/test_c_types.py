"""The commands on C's enums, vectors, atomics and constants, and on a kind that is false."""

import json
import re

import pytest

import typestore as ts
from tests.cli.test_header_trees import piped
from tests.support import require_libclang, run
from typestore import c, data
from typestore.formats import archive
from typestore.kinds import Identified, Parametric

X86 = ("--target", "x86_64-linux-gnu")
API = """
enum mode { READ, WRITE };
enum level { LOW, HIGH };
typedef enum { RED } colour;
struct file { enum mode mode; colour colours[2]; };
int open_file(enum mode, enum level);
#define RATE 1.5
#define NOTHING __builtin_nan("")
#define NAME "a\\n"
#define FAILED ((void *)1)
static const unsigned long long FLAG = 4;
"""
NEW_TYPES = """
enum mode { READ, WRITE };
struct s {
    char a; _Atomic long long n; enum mode m : 3;
    float v __attribute__((vector_size(16))); _Atomic struct { char b[3]; } odd;
};
"""


def read_archive(text, triple):
    from typestore.interop.clang import parse_header

    require_libclang()
    ctx = ts.Context()
    dict(parse_header(ctx, text, ts.DataLayout.for_target(triple)).types)
    return archive.dumps(ctx)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "enum mode, enum level",
            "enum level, enum mode",
            {
                "function open_file": [
                    "type int (enum mode, enum level) -> int (enum level, enum mode)"
                ]
            },
        ),
        (
            "enum mode mode",
            "enum level mode",
            {"struct file": ["member mode: type enum mode -> enum level"]},
        ),
        ("WRITE", "WRITE = 4", {"constant WRITE": ["value 1 -> 4"]}),
        (
            "WRITE };\nenum level { LOW, HIGH",
            "HIGH };\nenum level { LOW, WRITE",
            {"constant HIGH": ["enum level -> mode"], "constant WRITE": ["enum mode -> level"]},
        ),
        ("1.5", "2.5", {"constant RATE": ["value 1.5 -> 2.5"]}),
        ('"a', '"b', {"constant NAME": ['value "a\\0A" -> "b\\0A"']}),
        ("*)1", "*)2", {"constant FAILED": ["value 1 -> 2"]}),
        ("= 4", "= 8", {"constant FLAG": ["value 4 -> 8"]}),
        ("RED", "RED ", {}),
    ],
)
def test_diff_of_enums_and_constants(cli, old, new, expected):
    require_libclang()
    files = {"a.h": API, "b.h": API.replace(old, new)}
    status, out, err = cli("diff", "a.h", "b.h", "--json", **files)
    assert (status, err) == (int(bool(expected)), "")
    assert json.loads(out) == {"added": [], "removed": [], "changed": expected}


def test_a_text_on_a_pipe_is_the_same_as_its_file(cli, tmp_path):
    require_libclang()
    (tmp_path / "a.h").write_text(text := "typedef long id; struct s { id a; } v; id f(id *);")
    done = piped(text, "diff", "-", "a.h")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "powerpc-linux-gnu", "avr", "s390x-linux"])
def test_layout_agrees_with_clang_on_a_target_with_or_without_a_convention(cli, triple):
    require_libclang()
    arguments = ("layout", "a.h", "s", "--target", triple, "--compiler", "clang")
    found = json.loads(cli(*arguments, "--json", **{"a.h": NEW_TYPES}).out)["struct s"]
    checks = [f"sizeof(struct s) == {found['size']}", f"_Alignof(struct s) == {found['align']}"]
    checks += [
        f"__builtin_offsetof(struct s, {it['name']}) * 8 == {it['offset_in_bits']}"
        for it in found["members"]
        if it["name"] != "m"
    ]
    text = NEW_TYPES + "".join(f'_Static_assert({it}, "");' for it in checks)
    run("clang-22", f"--target={triple}", "-w", "-fsyntax-only", "-xc", "-", input=text)
    table = cli(*arguments, "--svg", "a.svg").out
    assert re.search(r"n +_Atomic.*long long", table) and re.search("3 bits +m +enum mode", table)


def test_an_archive_of_a_headers_types_is_for_that_headers_target(cli):
    files = {"a": read_archive(NEW_TYPES, "wasm32"), "a.h": NEW_TYPES}
    assert cli("layout", "a", "s", **files) == cli("layout", "a.h", "s", "--target", "wasm32")
    shown = cli("show", "a", "s").out
    assert "; enum mode : unsigned int { READ = 0, WRITE = 1 };\n" in shown and "_Atomic" in shown
    assert list(json.loads(cli("show", "a", "mode", "--json").out)) == ["enum mode"]
    status, _, err = cli("link", "a", "b", "-o", "out", b=f'target triple = "{X86[1]}"')
    assert status == 2 and "an earlier file is for 'wasm32" in err


def test_diff_of_archives_names_the_enumerator(cli):
    files = {"a": read_archive(API, X86[1])}
    files["b"] = read_archive(API.replace("WRITE", "WRITE = 4, BOTH"), X86[1])
    assert json.loads(cli("diff", "a", "b", "--json", **files).out)["changed"] == {
        "enum mode": ["enumerator WRITE: value 1 -> 4", "enumerator BOTH added: value 5"],
        "struct file": ["member mode: holds enum mode, which changed"],
    }


def test_a_record_is_unchanged_by_the_target_that_it_was_read_for(cli, ctx):
    c.Record(ctx, "s").define([c.Member("a", c.Scalar(ctx, "int"))])
    read = read_archive("#define T int\nstruct s { T a; };", X86[1])
    assert cli("diff", "a", "b", a=archive.dumps(ctx), b=read) == (0, "", "")


def test_with_no_target_diff_still_sees_an_enumerator_change(cli):
    def made(value):
        ctx = ts.Context()
        c.Enum(ctx, "e", [("A", value)], c.Scalar(ctx, "int"))
        return archive.dumps(ctx)

    assert cli("diff", "a", "b", a=made(0), b=made(1)).out.startswith("changed enum e\n")


def compiles(header, triple, *checks):
    text = header + "".join(f'_Static_assert({it}, "");\n' for it in checks)
    flags = ("-std=c11", "-Wall", "-Werror", "-ffreestanding", "-fsyntax-only", "-xc", "-")
    run("clang-22", f"--target={triple}", *flags, input=text)


def test_a_module_is_converted_to_a_header_for_its_target(cli, tmp_path):
    text = "%struct.a = type { i8, ptr } %union.b = type { i64 } %struct.b = type { %struct.a }"
    text += ' %0 = type <{ i8, i32 }> %"List<u8>" = type { [2 x %0] } %h = type opaque'
    status, out, err = cli("convert", "a", "--to", "c", a=f'target triple = "wasm32"\n{text}')
    assert (status, err) == (0, "")
    compiles(out, "wasm32", "sizeof(a) == 8", "sizeof(union_b) == 8", "sizeof(h *) == 4")
    assert cli("link", "a", "-o", "out.h").status == 0 and (tmp_path / "out.h").read_text() == out
    for start in ("", 'target datalayout = "e"'):
        status, _, err = cli("convert", "b", "--to", "c", b=start + text)
        assert status == 2 and "give --target with a triple" in err
    compiles(cli("convert", "b", "--to", "c", *X86).out, X86[1], "sizeof(a) == 16")


def test_a_header_keeps_an_archives_records_and_enums(cli, ctx):
    header = cli("convert", "a", "--to", "c", a=read_archive(API, X86[1])).out
    compiles(header, X86[1], "sizeof(struct file) == 12", "HIGH == 1")
    data.Struct(ctx, [("a", data.Int(ctx, 16)), ("b", data.Int(ctx, 8))])
    header = cli("convert", "a", "--to", "c", *X86, a=archive.dumps(ctx)).out
    compiles(header, X86[1], "sizeof(unnamed0) == 4")


def test_a_record_in_dispute_is_written_for_clang_alone(cli, ctx):
    three = c.Record(ctx, "three")
    three.define([c.Member(it, c.Scalar(ctx, "char")) for it in "abc"])
    c.Record(ctx, "s").define([c.Member("a", c.Atomic(ctx, three))])
    status, _, err = cli("convert", "a", "--to", "c", *X86, a=archive.dumps(ctx))
    assert status == 2 and "give --compiler clang" in err
    header = cli("link", "a", "-o-", "--to", "c", *X86, "--compiler", "clang").out
    compiles(header, X86[1], "sizeof(s) == 4")


class Number(Parametric, kind="test.commands.number"):
    bits: int
    truth = True

    def __bool__(self):
        return Number.truth

    def lower(self):
        return self.context.integer(self.bits)


class Pair(Identified[tuple], kind="test.commands.pair"):
    name: str

    def __bool__(self):
        return Number.truth

    def lower_for(self, layout):
        members = [ts.MemberLayout(f"m{at}", t, 64 * at, 32) for at, t in enumerate(self.body)]
        return ts.TypeLayout(16, 8, members)


@pytest.mark.parametrize(
    "command",
    ["layout a --svg -", "layout a", "layout a --json", "show a", "diff a b", "graph a -o-"],
)
def test_a_kind_that_is_false_is_shown_as_one_that_is_true(cli, monkeypatch, command):
    def made(count):
        ctx = ts.Context()
        pair, number = Pair(ctx, "p"), Number(ctx, 32)
        pair.set_body((number,) * count)
        ctx.define("s", [ctx.i8, ctx.array(number, 2), pair, ctx.pointer(pair), ctx.i8])
        return archive.dumps(ctx, layout=ts.DataLayout.for_target(X86[1]))

    expected = cli(*command.split(), a=made(2), b=made(1))
    monkeypatch.setattr(Number, "truth", False)
    assert expected.err == "" and cli(*command.split()) == expected
