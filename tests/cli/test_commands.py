import gc
import json
import sys
import weakref
from pathlib import Path
from xml.etree import ElementTree

import pytest

import typestore as ts
from tests.support import ROOT, read, run, shared, tool
from typestore.cli import check
from typestore.formats import archive, input_text

SERVER = ROOT / "examples/server.ll"
X86 = 'target triple = "x86_64-linux-gnu"\n'
LIST = "%struct.node = type { %0, %struct.node* }\n%0 = type { i8 }\n%other = type opaque\n"


def texts_of(svg):
    return [it.text for it in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_show_prints_what_is_asked_for_and_what_that_needs(cli):
    expected = (0, "%0 = type { i8 }\n%struct.node = type { %0, %struct.node* }\n", "")
    for name in ("struct.node", "struct.*", "%struct.node"):
        assert cli("show", "a", name, a=LIST) == expected
    assert cli("show", "a", "0").out == cli("show", "a", "%0").out == "%0 = type { i8 }\n"
    assert json.loads(cli("show", "a", "other", "%0", "--json").out) == {
        "other": "opaque",
        "%0": "{ i8 }",
    }
    assert (
        cli("show", "b", "a[2]", b='%"a[2]" = type {}\n%a2 = type {}').out == '%"a[2]" = type {}\n'
    )


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("node", "did you mean 'struct.node'?"),
        ("ohter", "did you mean 'other'?"),
        ("zzz", "lists them all"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(cli, name, hint):
    status, out, err = cli("show", "a", name, a=LIST)
    assert (status, out) == (2, "") and hint in err


def test_show_stays_valid_where_llvm_cannot_read_a_typed_pointer(cli):
    status, out, err = cli("show", "a", a="%a = type { void (%a)* }")
    assert (status, out) == (0, "%a = type { ptr }\n") and "written as ptr" in err


def test_real_modules(cli):
    for path in shared("real/*.ll"):
        recorded = json.loads(path.with_suffix(".json").read_bytes())["structs"]
        shown = cli("show", path).out
        run("llvm-as-22", input=shown)
        assert set(recorded) <= set(read(shown).structs)
        figures = json.loads(cli("layout", path, "--json").out)
        assert {name: figures[name] for name in recorded} == {
            name: {"size": it["alloc_size"], "align": it["abi_align"], "offsets": it["offsets"]}
            if it["sized"]
            else None
            for name, it in recorded.items()
        }


def test_layout_shows_holes_a_better_order_and_the_sources_names(cli):
    assert cli("layout", SERVER, "struct.connection") == (0, """\
struct.connection: 48 bytes, aligned to 8
  offset    size  field         type
       0       1  0 is_open     i8
       1       7  (padding)
       8       8  1 next        ptr
      16       2  2 retries     i16
      18       6  (padding)
      24       8  3 last_seen   double
      32       6  4 peer        %struct.address
      38       2  (padding)
      40       4  5 descriptor  i32
      44       4  (padding)
  padding: 19 bytes in 4 holes
  the order 1, 3, 5, 2, 4, 0 would be 16 bytes smaller (32)
""", "")  # fmt: skip


def test_member_names_of_unions_bit_fields_typedefs_and_templates(cli):
    source = """
        typedef struct { int a : 3, b : 4; char rest[0]; } flags; flags f;
        union either { int i; float x; } e;
        namespace n { template <class T> struct box { T inside; static int count; }; }
        n::box<int> b;
        namespace m { struct twin { int left; } l; } namespace k { struct twin { int right; } r; }
    """
    module = run("clang-22", "-xc++", "-g", "-S", "-emit-llvm", "-", "-o-", input=source)
    out = cli("layout", "a", a=module).out
    assert all(it in out for it in ("0 a, b", "1 rest", "0 i | x", "0 inside"))
    assert out.index("k::twin") < out.index("0 right") < out.index("m::twin") < out.index("0 left")
    imported = run("mlir-translate-22", "--import-llvm", SERVER, warns=True)
    assert "3 last_seen" in cli("layout", "b", b=imported).out
    assert "!9 is used" in cli("layout", "c", c="%a = type {}\n!0 = !DICompositeType(file: !9)").err


@pytest.mark.parametrize("text", ["#include <stdio.h>\n", "// C++\nstruct P {};", "# Title\n"])
def test_a_file_of_another_kind_is_bad_input(cli, text):
    assert cli("check", "a", a=text).status == 2


def test_layout_of_what_has_no_plain_size(cli):
    text = X86 + "%h = type opaque %v = type { <vscale x 4 x i8> }"
    text += " %big = type { [9223372036854775807 x i8] }"
    out = cli("layout", "a", "--svg", "a.svg", a=text).out
    assert "h: no layout, since %h has no body" in out and "v: 4 bytes x vscale" in out
    assert "h: no layout" in texts_of("a.svg")
    assert json.loads(cli("layout", "a", "h", "v", "--json").out) == {
        "h": None,
        "v": {"size": 4, "align": 4, "offsets": [0], "scalable": True},
    }
    assert cli("layout", "a", "--json").status == 2


def test_the_picture_of_a_large_array_stays_small_and_covers_each_byte(cli):
    assert cli("layout", SERVER, "struct.server", "--svg", "a.svg").status == 0
    root = ElementTree.parse("a.svg").getroot()
    assert int(root.get("height")) < 300
    assert "buffer: [65536 x i8] (65,536 bytes)" in texts_of("a.svg")
    assert [it for it in texts_of("a.svg") if it[0].isdigit() and "…" in it] == ["8…", "64…"]
    boxes = [it for it in root if it.get("stroke")]
    rows = {it.get("y") for it in boxes}
    assert all(sum(float(it.get("width")) for it in boxes if it.get("y") == y) == 640 for y in rows)
    assert sum(it.get("fill") == "url(#hole)" for it in boxes) == 2


def test_diff_goes_down_to_the_field_that_moved(cli):
    header = 'target triple = "x86_64-linux-gnu"\n'
    header += "%outer = type { [2 x %middle], i8 } %middle = type { %inner }\n"
    old = header + "%inner = type { i32, i8 } %gone = type {} %same = type { %inner* }"
    new = header + "%inner = type { i32, i64, i8 } %new = type {} %same = type { %inner* }"
    assert cli("diff", "a", "b", a=old, b=new) == (1, """\
removed %gone
added %new
changed %inner
  size 8 -> 24
  alignment 4 -> 8
  field 1 added: type i64, offset 8, size 8
  field 2: was field 1, offset 4 -> 16
changed %middle
  size 8 -> 24
  alignment 4 -> 8
  field 0: size 8 -> 24, holds %inner, which changed
changed %outer
  size 20 -> 56
  alignment 4 -> 8
  field 0: size 16 -> 48, holds %middle, which changed
  field 1: offset 16 -> 48
""", "")  # fmt: skip
    report = json.loads(cli("diff", "b", "a", "--json").out)
    assert (
        report["added"] == ["gone"]
        and "field 1 removed: type i64, offset 8, size 8" in report["changed"]["inner"]
    )
    assert cli("diff", "a", "a") == (0, "", "")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("%s = type { i32 }", "%s = type { float }", "field 0: type i32 -> float"),
        (
            "%s = type {%h, i8} %h = type {}",
            "%s = type {%h, i8} %h = type opaque",
            "size 1 -> unknown",
        ),
        (
            "%s = type {%h, i8} %h = type opaque",
            "%s = type {%h, i9} %h = type opaque",
            "field 1: type i8 -> i9",
        ),
        ("%s = type { i8 }", "%s = type <{ i8 }>", "packed False -> True"),
        ("%s = type opaque", "%s = type {}", "body missing -> defined"),
        (
            "%s = type {%h} %h = type {}",
            "%s = type {%h} %h = type opaque",
            "field 0: holds %h, which changed",
        ),
        (
            'target datalayout = "e" %s = type { { i8, i16, i64 } }',
            'target datalayout = "i16:8" %s = type { { i8, i16, i64 } }',
            "field 0: something inside { i8, i16, i64 } moved or changed",
        ),
    ],
)
def test_other_differences(cli, old, new, line):
    status, out, _ = cli("diff", "a", "b", a=X86 * ("target" not in old) + old, b=new)
    assert status == 1 and f"  {line}\n" in out


def test_check(cli):
    cyclic = '!a = !llvm.struct<"a", (struct<"a">)>'
    assert cli("check", "good", good=LIST) == (0, "good: ok, 3 structs\n", "")
    status, out, _ = cli("check", "good", "cyclic", cyclic=cyclic)
    assert status == 1 and "cyclic: %a holds itself" in out
    status, out, err = cli("check", "absent", "cyclic", "good", "--json")
    assert status == 2 and "absent: No such file" in err
    assert [len(found) for found in json.loads(out).values()] == [1, 0]


def test_convert_between_all_formats(cli):
    text = "%a = type <{ i8, ptr }>\n%b = type { [2 x %a] }\n"
    for format in ("llvm", "mlir", "archive"):
        assert cli("convert", "a", "--to", format, "-o", "b", a=text) == (0, "", "")
        assert cli("show", "b").out == text
        assert cli("diff", "a", "b").status == 0
        run("spirv-as", "-", "-o", "-", input=cli("convert", "b", "--to", "spirv").out)
    assert cli("convert", "a", "--to", "llvm", "-o", "/dev/null").status == 0


def test_a_failure_never_damages_the_output(cli):
    for command in (["convert", "odd", "--to", "spirv"], ["link", "odd", "bad"], ["graph", "bad"]):
        status, _, err = cli(*command, "-o", "out", odd="%a = type { i24 }", bad="\n ?", out="old")
        assert (status, Path("out").read_text()) == (2, "old")
        assert "bad:2:2: expected" in err or "odd: cannot write %a field 0 → i24" in err
    assert "no/where: No such file" in cli("convert", "odd", "--to", "llvm", "-o", "no/where").err


def test_graph(cli, monkeypatch):
    assert cli("graph", "a", "struct.node", "-o", "a.dot", a=LIST).status == 0
    dot = Path("a.dot").read_text()
    assert "n1 -> n0 [dir=both, arrowtail=diamond]" in dot and "n1 -> n1 [style=dashed" in dot
    tool("dot")
    assert cli("graph", "a", "-o", "a.svg").status == 0
    assert {"struct.node", "%0", "other"} < set(texts_of("a.svg"))
    many = "".join(f"%s{number} = type {{}}" for number in range(2001))
    assert "name some" in cli("graph", "b", "-o", "b.svg", b=many).err
    monkeypatch.setenv("PATH", "")
    assert "needs Graphviz" in cli("graph", "a", "-o", "b.svg").err
    assert cli("graph", "a", "struct.node", "-o", "-") == (0, dot, "")


def test_link_says_what_it_did(cli):
    files = {
        "a": "%h = type opaque %s = type { i8 } %t = type {}",
        "b": "%h = type {} %s = type { i16 } %t.7 = type {}",
    }
    assert cli("link", "a", "b", "-o", "out", **files) == (0, """\
a: merged 0, completed 0, renamed 0
b: merged 1, completed 1, renamed 1
  completed %h
  merged %t.7 into %t
  renamed %s to %s.1
wrote 4 structs to out
""", "")  # fmt: skip
    report = json.loads(cli("link", "a", "b", "-o", "out.ll", "--json").out)
    assert report["files"][1] == {
        "file": "b",
        "merged": ["t.7"],
        "completed": ["h"],
        "renamed": {"t.7": "t", "s": "s.1"},
    }
    assert (
        cli("link", "a", "b", "-o", "-").out == Path("out.ll").read_text() == cli("show", "out").out
    )


def test_names_stay_text_in_every_output(cli):
    name = '<b x="1">&amp;\\N[red]\n\x1b[2J\udcff\u202e'
    ctx = ts.Context()
    with ts.StructBuilder(ctx, name) as builder:
        builder.add(ctx.i64, name)
    other = ts.Context()
    other.define(name, [other.i8, other.i8])
    files = {"a": archive.dumps(ctx), "b\x1b": archive.dumps(other)}
    tool("dot")
    for command in (
        *(
            "show a",
            "show a --json",
            "show a x",
            "layout a --svg l.svg --target wasm32",
            "layout a --json --target wasm32",
            "check b\x1b",
        ),
        *("diff b\x1b a", "link a b\x1b -o c", "graph a -o -", "graph a -o g.svg"),
        *(f"convert a --to {format}" for format in ("mlir", "spirv")),
    ):
        _, out, err = cli(*command.split(" "), **files)
        assert (out + err).replace("\n", "").isprintable(), command
    shown = '<b x="1">&amp;\\N[red]\\n\\x1b[2J\\xff\\u202e'
    assert shown in texts_of("g.svg") and f"{shown}: i64" in texts_of("l.svg")


@pytest.mark.parametrize(
    "command",
    [
        "",
        "show",
        "nonsense",
        "show .",
        "diff - -",
        "link a -o b --jobs 0",
        "link a -o - --json",
        "layout a --json --svg -",
        "graph a -o a.png",
    ],
)
def test_bad_usage(cli, command):
    status, out, err = cli(*command.split(), a="")
    assert (status, out) == (2, "") and "error" in err


def test_every_struct_has_a_name_of_its_own_in_json(cli):
    text = '%0 = type { i8 } %"%0" = type { i16 } %"%\\22%0\\22" = type { i32 } %"0" = type {}'
    bodies = json.loads(cli("show", "a", "--json", a=X86 + text).out)
    assert bodies == {"%0": "{ i8 }", '%"%0"': "{ i16 }", '%"%\\22%0\\22"': "{ i32 }", "0": "{}"}
    for name, body in bodies.items():
        assert json.loads(cli("show", "a", name, "--json").out) == {name: body}
    assert json.loads(cli("layout", "a", "--json").out).keys() == bodies.keys()
    assert set(json.loads(cli("diff", "b", "a", "--json", b="").out)["added"]) == bodies.keys()


def test_an_archive_too_large_to_load_is_not_written(cli, monkeypatch):
    monkeypatch.setattr(input_text, "MAX_INPUT_LENGTH", 50)
    status, _, err = cli("link", "a", "-o", "out", a="%a = type {}", out="old")
    assert status == 2 and "cannot be loaded" in err and Path("out").read_text() == "old"


def test_the_collector_is_paused_while_a_command_runs(cli, monkeypatch):
    seen = []
    monkeypatch.setattr(check, "verify", lambda _: seen.append(gc.isenabled()) or [])
    assert cli("check", SERVER).status == 0 and seen == [False] and gc.isenabled()


def test_the_contexts_of_earlier_files_are_freed_once_the_heap_is_large(cli, monkeypatch):
    contexts = []
    monkeypatch.setattr(check, "verify", lambda it: contexts.append(weakref.ref(it)) or [])
    sizes = iter([0, 0, 10**9, 0])
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: next(sizes))
    monkeypatch.setattr(gc, "enable", lambda: None)
    try:
        cli("check", SERVER, SERVER, SERVER)
        assert [it() is None for it in contexts] == [True, False, False]
    finally:
        monkeypatch.undo()
        gc.enable()


def test_an_option_may_stand_between_files_and_names(cli):
    text = "%a = type { i8 }\n%b = type { i16 }\n%-c = type {}"
    assert list(json.loads(cli("show", "f", "--json", "b", f=text).out)) == ["b"]
    assert list(json.loads(cli("show", "f", "b", "--json", "a").out)) == ["b", "a"]
    assert list(json.loads(cli("show", "--json", "f", "--", "-c").out)) == ["-c"]
    assert cli("link", "f", "-o", "out", "f").out.count("merged") == 2
    for words in (["show", "f", "--jsno"], ["--jsno", "show", "f"]):
        status, _, err = cli(*words)
        assert status == 2 and "unrecognized arguments: --jsno" in err


@pytest.mark.parametrize(("name", "compiler"), [("a.c", "clang "), ("a.rs", "rustc ")])
def test_a_source_file_is_sent_to_its_compiler(cli, name, compiler):
    status, _, err = cli("show", name, **{name: "struct point { int x; };"})
    assert status == 2 and f"compile it with `{compiler}" in err
