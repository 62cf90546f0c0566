"""Members, bases and names that the debug types give in an unusual way."""

import json

import pytest

import typestore as ts
from tests.cli.test_source import compiled, record
from tests.support import run
from tests.test_growth import growth
from typestore import debuginfo
from typestore.formats import archive

RUST = """
pub struct Tail { a: u8, t: [u32] }
pub struct Only([[u8; 2]]);
#[repr(i8)] pub enum Small { A(u8) = -3, B = 127 }
#[repr(i128)] pub enum Wide { A(u8) = -3, B = 4 }
#[repr(u8)] pub enum Unsigned { A(u8) = 253, B = 4 }
#[no_mangle] pub fn f(_: &Tail, _: &Only, _: &Small, _: &Wide, _: &Unsigned) {}
"""


def records(cli, module):
    return json.loads(cli("layout", "a", "--source", "--json", a=module).out)


def places(found):
    return [(it["name"], it["offset_in_bits"], it["size_in_bits"]) for it in found["members"]]


def test_rusts_unsized_tails_and_signed_tags(cli):
    flags = ("-g", "-Awarnings", "--crate-type=lib", "--crate-name=c", "--emit=llvm-ir", "-o-", "-")
    found = records(cli, run("rustc", *flags, input=RUST))
    assert places(found["c::Tail"]) == [("a", 0, 8), ("t", 32, 0)]
    assert places(found["c::Only"]) == [("__0", 0, 0)]
    table = cli("layout", "a", "--source").out
    assert " u32[]\n" in table and " u8[][2]\n" in table
    tags = [
        [it["tag"] for it in found[f"c::{name}"]["variants"]]
        for name in ("Small", "Wide", "Unsigned")
    ]
    assert tags == [[-3, 127], [-3, 4], [253, 4]]


def test_a_base_with_no_members_has_its_size_unless_it_is_empty(cli):
    text = """
    struct Bits { long : 64; long : 64; }; struct Middle : Bits {}; struct alignas(16) Empty {};
    struct A : Bits { int x; } a; struct B : Middle { int x; } b; struct C : Empty { int x; } c;
    """
    found = records(cli, compiled(text, language="c++"))
    assert places(found["A"]) == [("Bits", 0, 128), ("x", 128, 32)]
    assert places(found["B"]) == [("Middle", 0, 128), ("x", 128, 32)]
    assert places(found["C"]) == [("Empty", 0, 0), ("x", 0, 32)]


def test_an_unnamed_struct_is_listed_once_by_the_typedef_that_declares_it(cli):
    text = """
    typedef struct { int i; } point; point p;
    typedef volatile struct { int j; } port; [[gnu::used]] port q;
    template <class T> struct Box { typedef T item; item i; }; Box<point> box;
    template <class T> using Same = T; Same<point> same;
    template <class T> void f() { typedef T local; local l; } template void f<point>();
    namespace n { struct S { typedef struct { int k; } inner; inner i; } s; }
    void g() { { typedef struct { int m; } block; block b; } }
    """
    found = records(cli, compiled(text, language="c++"))
    assert list(found) == ["Box<point>", "g::block", "n::S", "n::S::inner", "point", "port"]


@pytest.mark.parametrize(
    ("type", "spelled"),
    [
        ("!DIStringType(size: 64)", "string"),
        ('!DIStringType(name: "character(8)", size: 64)', "character(8)"),
        ("!DIBasicType(size: 64, encoding: DW_ATE_float)", "float"),
    ],
)
def test_a_type_with_no_name_is_not_void(cli, type, spelled):
    text = record(0, "s", f'name: "m", size: 64, baseType: {type}')
    run("llvm-as-22", "-o", "-", input=text)
    assert f" {spelled}\n" in cli("layout", "a", "--source", a=text).out


@pytest.mark.parametrize("flags", ["4", "DIFlagPublic|DIFlagFwdDecl", "DIFlagPublic | 4", "7"])
def test_flags_and_tags_mean_what_they_do_to_llvm(cli, flags):
    static = flags.replace("FwdDecl", "StaticMember").replace("4", "4096").replace("7", "4099")
    text = record(0, "s", 'name: "m", size: 64', f'name: "n", size: 64, flags: {static}')
    text += record(1, "declared", more=f", flags: {flags}") + "!keep = !{!0, !1}\n"
    text = text.replace("DW_TAG_structure_type", "19").replace("DW_TAG_member", "13")
    text = text.replace("tag: 13,", "tag: 13, baseType: null,")
    ctx = ts.Context()
    defined, declared = debuginfo.parse_llvm(ctx, text).composites
    assert (defined.is_declaration, declared.is_declaration, len(defined.members)) == (
        False,
        True,
        2,
    )
    printed = run("llvm-dis-22", input=run("llvm-as-22", "-o", "-", input=text))
    for module in (text, archive.dumps(ctx), printed):
        assert {name: places(it) for name, it in records(cli, module).items()} == {
            "s": [("m", 0, 64)]
        }


@pytest.mark.parametrize("flags", ["DIFlagPublic|DIFlagStaticMember", "4096"])
def test_a_static_member_that_was_made_by_hand_is_not_held(cli, flags):
    ctx = ts.Context()
    made = debuginfo.composite(ctx, "s")
    member = debuginfo.member(ctx, "one", made, offset_in_bits=0, size_in_bits=8, flags=flags)
    made.set_body([member], size_in_bits=8)
    assert not ts.verify(ctx)
    assert records(cli, archive.dumps(ctx))["s"]["members"] == []


@pytest.mark.parametrize("command", ["layout text", "layout archive"])
def test_the_work_for_a_class_grows_as_its_nested_structs_do(cli, command):
    files = {}
    for size in (2, 50, 200):
        # Many elements that are quick to read, so that a pass over them for each struct shows.
        text = record(0, "s").replace("!{}", f"!{{{', '.join(['!1'] * 10 * size)}}}")
        text += '!1 = !DISubprogram(name: "f", spFlags: 0)\n'
        text += "".join(record(at + 2, f"n{at}", more=", scope: !0") for at in range(size))
        ctx = ts.Context()
        debuginfo.parse_llvm(ctx, text)
        files[size] = {"text": text, "archive": archive.dumps(ctx)}

    def work(size):
        assert cli(*command.split(), "--source", **files[size]).status == 0

    assert growth(work) < 4.2
