"""The table, the picture, the adviser and the comparer, on each family of types."""

import json
import random
import re
from xml.etree import ElementTree

import pytest

import typestore as ts
from tests.cli.test_every_input import c_archive, users_archive
from tests.cli.test_source import CLASSES, ENUMS, compiled
from tests.support import run
from typestore import c, data
from typestore.formats import archive
from typestore.kinds import Identified
from typestore.reports.comparing import Build, compare
from typestore.reports.type_catalog import TypeCatalog

X86 = ("--target", "x86_64-linux-gnu")


class Choice(Identified[tuple], kind="test.views.choice"):
    """An enum. Its body is the type of each variant's value."""

    name: str

    def lower_for(self, layout):
        variants = [
            ts.VariantLayout(
                f"V{at}", [ts.MemberLayout("value", t, 64, 8 * layout.alloc_size(t))], at
            )
            for at, t in enumerate(self.body)
        ]
        tag = ts.MemberLayout(None, self.context.i8, 0, 8)
        return ts.TypeLayout(16, 8, category="enum", variants=variants, tag=tag)


def choice_archive(*widths):
    ctx = ts.Context()
    Choice(ctx, "pick").set_body(tuple(map(ctx.integer, widths)))
    return archive.dumps(ctx)


def message(ctx):
    char, short, long = (c.Scalar(ctx, it) for it in ("char", "short", "long"))
    either, whole = c.Record(ctx, "either", union=True), c.Record(ctx, "message")
    either.define([c.Member("word", short), c.Member("bytes", c.Array(ctx, char, 3))])
    members = [c.Member("flag", char, bits=3), c.Member(None, char, bits=2)]
    members += [c.Member("kind", char), c.Member(None, either), c.Member("length", long)]
    whole.define([*members, c.Member("data", c.Array(ctx, char, None))])
    return whole


def boxes(svg):
    """The tooltip of each box, and whether it is hatched."""
    root = ElementTree.fromstring(svg)
    return {it[0].text: it.get("fill") == "url(#hole)" for it in root if it.get("stroke")}


def test_a_c_record_on_two_targets(cli, ctx):
    message(ctx)
    assert cli("layout", "a", "message", *X86, a=archive.dumps(ctx)) == (0, """\
struct message: 16 bytes, aligned to 8
  offset    size  member       type
     0:0  3 bits  flag         char
     0:3  5 bits  (padding)
       1       1  kind         char
       2       4  (unnamed)    union either
       2       2    word       short
       2       3    bytes      char [3]
       5       1    (padding)
       6       2  (padding)
       8       8  length       long
      16       0  data         char []
  padding: 3 bytes and 5 bits in 2 holes
""", "")  # fmt: skip
    found = json.loads(cli("layout", "a", "--json", "--target", "wasm32-wasi").out)
    assert found["struct message"]["size"] == 12
    assert found["struct message"]["offsets"] == [0, 0, 1, 2, 8, 12]
    assert found["struct message"]["members"][3]["members"][1] == {
        "name": "bytes",
        "offset_in_bits": 16,
        "size_in_bits": 24,
    }
    assert "struct message: no layout, since" in cli("layout", "a", "--target", "e-p:32:32").out


def test_draw_layout_takes_any_sized_type(ctx):
    layout = ts.DataLayout.for_target(X86[1])
    assert boxes(ts.draw_layout(message(ctx), layout).svg) == {
        "flag: char, 3 bits at byte 0, bit 0": False,
        "padding, 5 bits at byte 0, bit 3": True,
        "kind: char, 1 bytes at 1": False,
        "word: short, 2 bytes at 2": False,
        "bytes: char [3], 3 bytes at 2": False,
        "padding, 1 bytes at 5": True,
        "padding, 2 bytes at 6": True,
        "length: long, 8 bytes at 8": False,
        "data: char [], 0 bytes at 16": False,
    }
    drawn = ts.draw_layout([ctx.i16, ctx.array(ctx.i32, 3), ctx.void], layout).svg
    assert list(boxes(drawn)) == ["(value): i16, 2 bytes at 0", "(value): [3 x i32], 12 bytes at 0"]
    assert "void: no layout" in drawn


def test_a_users_enum(cli):
    out = cli("layout", "a", *X86, "--svg", "a.svg", a=choice_archive(8, 64)).out
    assert re.search(r"V1 +variant, tag 1\n +0 +1 +\(tag\) +i8\n.*\n +8 +8 +value +i64\n", out)
    assert "V1: variant, tag 1" in [it.text for it in ElementTree.parse("a.svg").getroot()]
    status, out, _ = cli("diff", "a", "b", *X86, b=choice_archive(16))
    assert status == 1 and "  variant V1 removed: tag 1\n" in out
    assert "  member V0.value: type i8 -> i16, size 1 -> 2\n" in out


def test_the_picture_hatches_just_the_padding_of_the_table(cli):
    headers = "#include <netinet/tcp.h>\n#include <netinet/ip.h>\nstruct tcphdr t; struct iphdr i;"
    unions = "union u { char a; short b[3]; int c; struct { char d; short e; }; } u;"
    for module in (compiled(CLASSES, language="c++"), ENUMS, compiled(unions + "\n" + headers)):
        for name in json.loads(cli("layout", "a", "--source", "--json", a=module).out):
            table = cli("layout", "a", "--source", name, "--svg", "a.svg").out
            drawn = boxes(ElementTree.tostring(ElementTree.parse("a.svg").getroot()))
            hatched = {
                tuple(re.findall(r"\d+", it)) for it, is_hatched in drawn.items() if is_hatched
            }
            rows = re.findall(r"(\d+)(?::(\d))? +(\d+)(?: bits?)? +\(padding\)", table)
            assert hatched == {
                (size, byte, bit) if bit else (size, byte) for byte, bit, size in rows
            }
            if name == "tcphdr":
                assert {"th_sport", "source", "syn"} < {it.partition(":")[0] for it in drawn}


def test_show_and_graph_have_c_records_and_users_types(cli):
    status, out, _ = cli("show", "a", "holder", *X86, a=c_archive(held=True))
    assert status == 0 and "; struct inner { struct outer *up; int a; int b; };\n" in out
    run("llvm-as-22", input=out)
    assert json.loads(cli("show", "a", "outer", "--json").out) == {
        "struct outer": "struct outer { struct inner items[2]; };"
    }
    assert "'word'> = i32\n" in cli("show", "b", "holder", b=users_archive()).out
    dot = cli("graph", "a", "-o-").out
    names = dict(re.findall(r'(n\d) \[label="([^"]*)"', dot))
    edges = {(names[a], names[b], how) for a, b, how in re.findall(r"(n\d) -> (n\d) \[(\w+)", dot)}
    assert edges == {
        ("holder", "struct outer", "dir"),
        ("holder", "struct inner", "style"),
        ("struct outer", "struct inner", "dir"),
        ("struct inner", "struct outer", "style"),
    }


PRELUDE = """
typedef int key __attribute__((aligned(8))); typedef int loose __attribute__((aligned(2)));
typedef float four __attribute__((vector_size(16))); enum e { A };
struct pair { int a, b; }; union either { _Alignas(8) char c; int i; };
struct __attribute__((packed)) tight { char c; int i; char d[3]; };
"""
TYPES = ["char", "char", "short", "int", "long long", "double", "long double", "void *", "key"]
TYPES += ["loose", "four", "enum e", "struct pair", "union either", "struct tight"]
TYPES += ["_Alignas(16) char", "_Complex double", "_Complex float", "_Atomic long long"]


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i686-linux-gnu", "x86_64-windows-msvc"])
def test_clang_agrees_with_the_advice_for_source_records(cli, target):
    rng, bodies = random.Random(3), []
    for _ in range(250):
        body = [f"{it} m{at};" for at, it in enumerate(rng.choices(TYPES, k=rng.randint(3, 7)))]
        if rng.random() < 0.3:
            at = rng.randrange(3)
            body[at] = f"{rng.choice(['char', 'int', 'long long'])} m{at} : {rng.randint(1, 8)};"
        bodies.append(body + [f"int m{len(body)}[];"] * (rng.random() < 0.2))
    flags = ("-xc", f"--target={target}", "-w", "-g", "-S", "-emit-llvm", "-", "-o-")
    source = "".join(f"struct s{at} {{ {''.join(it)} }} v{at};\n" for at, it in enumerate(bodies))
    out = cli(
        "layout", "a", "--source", "s*", a=run("clang-22", *flags, input=PRELUDE + source)
    ).out
    checks = []
    for at, order, size in re.findall(
        r"(?m)^s(\d+):.*\n(?: .*\n)*?  the order (.*) would.*\((\d+)", out
    ):
        members = "".join(bodies[int(at)][int(it[1:])] for it in order.split(", "))
        # The debug types do not say whether the target obeys a typedef that lowers an alignment.
        relation = "<=" if "loose" in members else "=="
        checks.append(
            f'_Static_assert(sizeof(struct t{at} {{ {members} }}){relation}{size}, "");\n'
        )
    assert len(checks) > 50
    run("clang-22", *flags, input=PRELUDE + "".join(checks))


def test_the_advice_leaves_bases_and_unexplained_gaps_alone(cli):
    text = """
    struct B { int i; char c; B(); };
    struct D : B { char a; long b; char c; long d; char e; } d;
    struct V { virtual void f(); char a; long b; char c; } v;
    struct S : virtual B { char a; long b; char c; } s;
    struct Gap { char a; long : 64; long b; char c; } gap;
    """
    out = cli("layout", "a", "--source", a=compiled(text, language="c++")).out
    assert re.findall(r"the order (.*) would.*\((\d+)", out) == [
        ("B, a, c, e, b, d", "24"),
        ("_vptr$V, b, a, c", "24"),
    ]


def test_a_c_record_of_an_archive_gets_advice(cli, ctx):
    members = zip("abc", ("char", "long", "char"), strict=True)
    c.Record(ctx, "s").define([c.Member(name, c.Scalar(ctx, t)) for name, t in members])
    out = cli("layout", "a", *X86, a=archive.dumps(ctx)).out
    assert out.endswith("the order b, a, c would be 8 bytes smaller (16)\n")


def test_types_with_no_body_are_compared_under_the_names_that_they_are_given():
    def build(scalar):
        ctx = ts.Context()
        number, char = c.Scalar(ctx, scalar), c.Scalar(ctx, "char")
        types = {"f": c.Function(ctx, char, [number]), "id": number, "letter": char}
        return Build(TypeCatalog(ts.DataLayout.for_target(X86[1]), types))

    assert compare(build("int"), build("float")).changed == {
        "f": ["type char (int) -> char (float)"],
        "id": ["type int -> float"],
    }


def test_a_record_with_no_name_is_compared_by_its_spelling(cli):
    def stored(bits):
        ctx = ts.Context()
        data.Struct(ctx, [("a", data.Int(ctx, bits))])
        return archive.dumps(ctx)

    changed = "removed struct { a: i32 }\nadded struct { a: i64 }\n"
    assert cli("diff", "a", "b", a=stored(32), b=stored(64)) == (1, changed, "")
    assert cli("diff", "a", "b", a=stored(32), b=stored(32)) == (0, "", "")


def test_a_record_that_the_target_refuses_is_listed_with_the_reason(cli):
    ctx = ts.Context()
    data.Struct(ctx, [("a", ctx.i8), ("b", ctx.i32)])
    status, out, err = cli("layout", "a", "--target", "wgsl", a=archive.dumps(ctx))
    assert (status, err) == (0, "") and "no layout, since" in out and "must have 32 bits" in out
