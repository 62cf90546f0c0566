"""`layout --source`, `diff --source`, and the line that points to them."""

import functools
import json
from xml.etree import ElementTree

import pytest

import typestore as ts
from tests.support import run, shared
from typestore import debuginfo
from typestore.debuginfo.layouts import matching
from typestore.formats import archive

CLASSES = """
struct Empty {};
struct Base { int b; char c; Base(); };
struct Shared { long v; };
struct Derived : Empty, Base, virtual Shared {
  char d; virtual void f(); static int count; void (Base::*method)(int);
  union { int u; char w[5]; };
  struct { char x; short y; } inner;
  unsigned low : 3, : 2, high : 7;
  const char *const (*table[2])(int, ...);
};
void Derived::f() {}
typedef struct { alignas(64) int a; char rest[]; } Line; Line line;
namespace n { template <class T> struct Box { T inside; }; typedef Box<int> Number; }
n::Number number; n::Box<char> letter;
struct Hidden *hidden;
void local() { { struct L { int i; } l; } { struct L { char c; } l; } { struct L { int i; } l; } }
"""
DERIVED = """\
Derived: 72 bytes
   offset     size  member           type
        0        0  (base)           Empty
        0        8  _vptr$Derived    __vtbl_ptr_type *
        8        8  (base)           Base
       13        1  d                char
       14        2  (padding)
       16       16  method           void (Base::*)(int)
       32        8  (unnamed)        union {...}
       32        4    u              int
       32        5    w              char[5]
       37        3    (padding)
       40        4  inner            struct {...}
       40        1    x              char
       41        1    (padding)
       42        2    y              short
     44:0   3 bits  low              unsigned int
     44:3   2 bits  (padding)
     44:5   7 bits  high             unsigned int
     45:4  20 bits  (padding)
       48       16  table            const char *const (*[2])(int, ...)
       64        8  (virtual bases)  Shared
  padding: 8 bytes and 6 bits in 5 holes
"""
# A Rust enum whose tag is kept in the unused values of a field.
ENUMS = """
!0 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)
!1 = !DICompositeType(tag: DW_TAG_structure_type, name: "E", size: 32, align: 16, elements: !{!2})
!2 = !DICompositeType(tag: DW_TAG_variant_part, size: 32, elements: !{!3, !4}, discriminator: !5)
!3 = !DIDerivedType(tag: DW_TAG_member, name: "A", baseType: !6, size: 32, extraData: i8 -1)
!4 = !DIDerivedType(tag: DW_TAG_member, name: "B", baseType: !7, size: 32)
!5 = !DIDerivedType(tag: DW_TAG_member, baseType: !0, size: 8, offset: 16)
!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "A", scope: !1, size: 32, elements: !{})
!7 = !DICompositeType(tag: DW_TAG_structure_type, name: "B", scope: !1, size: 32, elements: !{!8})
!8 = !DIDerivedType(tag: DW_TAG_member, name: "__0", baseType: !0, size: 8, offset: 16)
"""


@functools.cache
def compiled(source, *flags, language="c"):
    options = ["--target=x86_64-linux-gnu", "-w", "-g", "-fstandalone-debug", "-S", "-emit-llvm"]
    return run("clang-22", "-x", language, *options, *flags, "-", "-o-", input=source)


@pytest.fixture
def source(cli):
    return functools.partial(cli, "layout", "--source", "a", a=compiled(CLASSES, language="c++"))


def test_the_table(source):
    assert source("Derived") == (0, DERIVED, "")
    assert source("Line").out.startswith("Line: 64 bytes, aligned to 64\n")


def test_the_json(source):
    def member(name, offset, size, **more):
        return {"name": name, "offset_in_bits": offset, "size_in_bits": size, **more}

    found = json.loads(source("--json").out)
    assert found["Base"] == {
        "size": 8,
        "align": None,
        "members": [member("b", 0, 32), member("c", 32, 8)],
    }
    members = found["Derived"]["members"]
    assert members[:2] == [member("Empty", 0, 0, base=True), member("Base", 64, 64, base=True)]
    assert member(None, 256, 64, members=[member("u", 256, 32), member("w", 256, 40)]) in members
    assert member("high", 357, 7) in members and found["Derived"]["virtual_bases"] == ["Shared"]


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("n::Box<int>", ["n::Box<int>"]),
        ("Box<int>", ["n::Box<int>"]),
        ("Number", ["n::Box<int>"]),
        ("Box*", ["n::Box<char>", "n::Box<int>"]),
        ("struct.Base", ["Base"]),
        ("struct Base", ["Base"]),
        ("L", ["local::L", "local::L #2"]),
        ("local::L #2", ["local::L #2"]),
    ],
)
def test_names(source, name, chosen):
    assert list(json.loads(source(name, "--json").out)) == chosen


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Bsae"], "did you mean 'Base'?"),
        (["Hidden"], "only declare 'Hidden'"),
        (["local::L #3"], "no record in the debug types is called"),
        (["--target", "avr"], "not allowed with"),
    ],
)
def test_bad_usage(source, arguments, message):
    status, out, err = source(*arguments)
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize("command", ["layout plain", "diff plain plain", "diff a plain"])
def test_a_file_with_no_debug_types_is_an_error(cli, command):
    status, _, err = cli(*command.split(), "--source", a=ENUMS, plain="%s = type {}")
    assert status == 2 and "plain has no debug types for --source; compile it with -g" in err
    assert cli("layout", "b", "--source", "--json", b=compiled("int i;")) == (0, "{}\n", "")


def test_variants(cli):
    assert cli("layout", "a", "--source", "--svg", "a.svg", a=ENUMS).out == """\
E: 4 bytes, aligned to 2
  offset    size  member       type
       0       4  A            variant, tag 255
       0       2    (padding)
       2       1    (tag)      u8
       3       1    (padding)
       0       4  B            variant
       0       2    (padding)
       2       1    __0        u8
       3       1    (padding)
  padding common to all cases: 3 bytes in 2 holes
"""  # fmt: skip
    texts = [it.text for it in ElementTree.parse("a.svg").getroot()]
    assert {"A: variant, tag 255", "(tag): u8", "B: variant", "__0: u8"} < set(texts)
    changed = ENUMS.replace("i8 -1", "i8 2")
    assert "variant A: tag 255 -> 2" in cli("diff", "a", "b", "--source", b=changed).out


def test_the_picture_covers_each_bit_once(source):
    assert source("Derived", "--svg", "a.svg").status == 0
    root = ElementTree.parse("a.svg").getroot()
    boxes = [[float(it.get(at)) for at in ("width", "height")] for it in root if it.get("stroke")]
    # The four bytes that the union's members share are drawn twice.
    assert sum(width * height for width, height in boxes) == (72 + 4) * 640 // 8 * 26
    assert {"u: int", "w: char[5]", "inner.y: short"} < {it.text for it in root}


def test_mlir_and_archives_give_what_llvm_text_does(cli, source):
    expected = json.loads(source("--json").out)
    ctx = ts.Context()
    debuginfo.parse_llvm(ctx, compiled(CLASSES, language="c++"))
    assert (
        json.loads(cli("layout", "b", "--source", "--json", b=archive.dumps(ctx)).out) == expected
    )
    flags = ("--import-llvm", "--mlir-print-debuginfo")
    module = compiled(CLASSES, "-gdwarf-4", language="c++")
    imported = run("mlir-translate-22", *flags, input=module, warns=True)
    found = json.loads(cli("layout", "c", "Derived", "Line", "--source", "--json", c=imported).out)
    assert found == {name: expected[name] for name in ("Derived", "Line")}


def test_the_recorded_modules(cli):
    for path in shared("debuginfo/*.ll"):
        assert cli("layout", path, "--source", "--svg", "a.svg").status == 0
        assert cli("diff", path, path, "--source") == (0, "", "")
        ours = json.loads(cli("layout", path, "--source", "--json").out)
        for it in debuginfo.parse_llvm(ts.Context(), path.read_bytes()).composites:
            if it.name in ours and not it.is_declaration and "scope" not in it.fields:
                assert 8 * ours[it.name]["size"] == it.size_in_bits


OLD = """
typedef int number; typedef int same;
struct size { int w, h; }; struct window { struct size sizes[2]; struct size *p; } window;
struct flags { unsigned a : 3, b : 5; } flags; struct value { number n; same s; } value;
struct nested { union { int i; float f; }; struct { char x, y; } at; } nested;
"""
NEW = """
typedef float number;
struct size { int h, w; }; struct window { struct size sizes[2]; struct size *p; } window;
struct flags { unsigned a : 4, b : 4; } flags; struct value { number n; int s; } value;
struct nested { union { int i; unsigned u; }; struct { char y, x; } at; } nested;
"""


def test_diff(cli):
    assert cli("diff", "a", "b", "--source", a=compiled(OLD), b=compiled(NEW)) == (1, """\
changed flags
  member a: size 3 bits -> 4 bits
  member b: offset 0:3 -> 0:4, size 5 bits -> 4 bits
changed nested
  member f removed: type float, offset 0, size 4
  member u added: type unsigned int, offset 0, size 4
  member at.y: offset 5 -> 4
  member at.x: offset 4 -> 5
changed size
  member h: offset 4 -> 0
  member w: offset 0 -> 4
changed value
  member n: type int -> float
changed window
  member sizes: holds size, which changed
""", "")  # fmt: skip
    report = json.loads(cli("diff", "a", "c", "--source", "--json", c=ENUMS).out)
    assert (report["added"], len(report["removed"]), report["changed"]) == (["E"], 5, {})
    assert cli("diff", "a", "d", "--source", d=compiled("\n" + OLD, "-O2")) == (0, "", "")


def test_diff_reports_a_change_that_only_the_debug_types_show(cli):
    old = "struct s { int w, h; } s;"
    files = {"a": old, "b": old.replace("w, h", "h, w"), "c": old.replace("int", "long")}
    files = {name: compiled(it) for name, it in files.items()}
    status, out, err = cli("diff", "a", "b", **files)
    assert (status, err) == (1, "") and out.startswith("changed s in the source\n  member h: offs")
    assert list(json.loads(cli("diff", "a", "c", "--json").out)["changed"]) == ["struct.s"]
    narrow = compiled("struct s { long w, h; } s;", "-m32")
    assert cli("diff", "c", "d", "--target", "avr", d=narrow).out.count("changed") == 1


@pytest.mark.parametrize(
    ("body", "is_pointed_to"),
    [
        ("char c; long l; struct { char d; int i; };", False),
        ("_Alignas(64) char c[64];", True),
        ("char c; _Alignas(2) char d; int i;", True),
        ("_Alignas(4) char c[8];", True),
        ("unsigned a : 4, b : 28;", True),
    ],
)
def test_layout_points_to_the_option_where_the_source_differs(cli, body, is_pointed_to):
    for flags in ([], ["--json"]):
        status, _, err = cli("layout", "a", *flags, a=compiled(f"struct s {{ {body} }} s;"))
        assert (status, err.count("\n"), "--source" in err) == (0, is_pointed_to, is_pointed_to)


def test_instances_of_one_template_are_not_taken_for_each_other(cli):
    text = "template <class T> struct P { T a; long b; }; P<char> c; P<int> i;"
    assert cli("layout", "a", a=compiled(text, language="c++")).err == ""


def test_layout_points_to_the_option_for_a_name_that_only_the_source_has(cli):
    module = compiled("struct s { int a, b; }; int f(struct s *p) { return p->b; }", "-O2")
    for expected, *names in ([2, "s"], [2, "struct.s"], [0]):
        status, _, err = cli("layout", "a", *names, a=module)
        assert (status, err.count("\n")) == (expected, 1) and "try --source" in err
    assert "--source" not in cli("layout", "a", "other").err


def record(number, name, *members, size=64, more=""):
    listed = ", ".join(f"!DIDerivedType(tag: DW_TAG_member, {it})" for it in members)
    fields = f'name: "{name}", size: {size}, elements: !{{{listed}}}{more}'
    return f"!{number} = !DICompositeType(tag: DW_TAG_structure_type, {fields})\n"


def test_a_struct_is_compared_with_few_of_a_templates_instances(cli, monkeypatch):
    count, looks, needed_starts = 300, [], matching._needed_starts
    monkeypatch.setattr(matching, "_needed_starts", lambda it: looks.append(1) or needed_starts(it))
    text = 'target datalayout = "e"\n'
    for at in range(1, count):
        text += f"%struct.Box.{at} = type {{ [{at} x i8], [{count - at} x i8] }}\n"
        members = (f'name: "a", size: {8 * at}', f'name: "b{at}", size: 8, offset: {8 * at}')
        text += record(at, f"Box<{at}>", *members, size=8 * count)
    assert "1 b299" in cli("layout", "a", a=text).out and len(looks) < 4 * count


@pytest.mark.parametrize("name", ["", "named"])
def test_deep_and_doubling_records(cli, name):
    def pair(at):
        return [f'name: "{it}", size: 8, baseType: !{at + 1}' for it in "ab"]

    text = record(0, "top", *pair(0)) + "".join(
        record(at, name and f"n{at}", *pair(at)) for at in range(1, 2000)
    )
    status, out, _ = cli(
        "layout", "a", "top", "--source", "--svg", "a.svg", a=text + record(2000, "")
    )
    assert status == 0 and out.count("\n") < 300


@pytest.mark.parametrize(
    "text",
    [
        record(0, "s", 'name: "self", size: 64, baseType: !0', more=", scope: !0"),
        record(0, "s", "size: 8, baseType: !1")
        + "!1 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !1)",
        record(0, "s", "size: 8, baseType: !1")
        + "!1 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1)",
        record(0, "s", 'name: 3, size: "x", offset: -8, baseType: 7', "size: 99, offset: 4000"),
        record(0, "s", "size: 8, offset: !DIExpression(DW_OP_push_object_address)"),
        record(0, "<b>\\1B[2J\\FF", 'name: "\\1B&\\0A", size: 8, baseType: !0'),
    ],
)
def test_odd_debug_types_end_in_printable_output(cli, text):
    for command in ("layout a --svg a.svg", "layout a --json", "diff a b", "diff b a"):
        changed = text.replace("size: 8", "size: 16")
        status, out, err = cli(*command.split(), "--source", a=text, b=changed)
        assert status < 2 and (out + err).replace("\n", "").isprintable()
    ElementTree.parse("a.svg")


def test_a_fault_in_a_node_that_is_needed_has_its_place(cli):
    text = record(0, "s", "baseType: !1") + "!1 = !DIBasicType(name 3)"
    status, _, err = cli("layout", "a", "--source", a=text)
    assert status == 2 and "a:2:24: expected ':'" in err
