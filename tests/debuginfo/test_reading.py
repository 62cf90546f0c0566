import json
import pickle
import re

import pytest

import typestore as ts
from tests.support import run, shared
from typestore import debuginfo
from typestore.formats import archive


def facts(module):
    composites = [
        {
            "name": it.name,
            "tag": it.tag,
            "size_bits": it.size_in_bits,
            "members": [
                {"name": m.name, "offset_bits": m.offset_in_bits, "size_bits": m.size_in_bits}
                for m in it.members
            ],
        }
        for it in module.composites
        if it.name and not it.is_declaration
    ]
    recursive = {it.name for it in module.composites if it.name and it.is_recursive}
    return sorted(map(json.dumps, composites)), sorted(recursive)


def check_both_writers(module):
    as_llvm, as_mlir = debuginfo.format_llvm(module.nodes), debuginfo.format_mlir(module.nodes)
    through_llvm = run("llvm-dis-22", input=run("llvm-as-22", input=as_llvm))
    for text in (as_llvm, through_llvm):
        assert facts(debuginfo.parse_llvm(ts.Context(), text)) == facts(module)
    for text in (as_mlir, run("mlir-opt-22", input=as_mlir)):
        assert facts(debuginfo.parse_mlir(ts.Context(), text)) == facts(module)


@pytest.mark.parametrize("suffix", [".ll", ".mlir"])
def test_every_recorded_module(suffix):
    parse = debuginfo.parse_llvm if suffix == ".ll" else debuginfo.parse_mlir
    for path in shared("debuginfo/*.json"):
        recorded = json.loads(path.read_bytes())
        module = parse(ts.Context(), path.with_suffix(suffix).read_bytes())
        assert facts(module) == (
            sorted(map(json.dumps, recorded["composites"])),
            recorded["recursive"],
        )
        assert module.skipped == ()
        if suffix == ".ll":
            kinds = [node.kind for node in module.nodes]
            assert {kind: kinds.count(kind) for kind in recorded["counts"]} == recorded["counts"]
        check_both_writers(module)


def test_the_recorded_unbound_reference_is_refused(ctx):
    (path,) = shared("debuginfo/unbound.mlir")
    with pytest.raises(ts.ParseError, match="#expression → #variable → #pointer → #self"):
        debuginfo.parse_mlir(ctx, path.read_bytes())


AWKWARD = """
int g;
template <int *P, int N, template <class> class C> struct Holder { C<int> held; int Holder::*at; };
template <class T> struct Box {
  static const int limit = -3; T value : 3; virtual T get() { return 0; } };
enum class Wide : unsigned __int128 { top = (unsigned __int128)1 << 100 } wide;
struct Tagged { float v __attribute__((vector_size(16))); } tagged;
Holder<&g, 7, Box> holder;
int f(int n) { int vla[n]; { struct Local { Local *next; } local; return vla[0] + !local.next; } }
"""


def clang(source, language):
    return run("clang-22", "-x", language, "-w", "-g", "-S", "-emit-llvm", "-", "-o-", input=source)


def test_a_field_is_kept_or_reported(ctx):
    module = debuginfo.parse_llvm(ctx, clang(AWKWARD, "c++"))
    assert module.skipped == (
        "<DITemplateValueParameter 'P'>: value was ptr @g, which needs its module, and is now null",
    )
    by_name = {node.name: node.fields for node in module.nodes}
    assert (by_name["top"]["value"], by_name["N"]["value"]) == (2**100, "i32 7")
    assert by_name["__vla_expr0"]["scope"].name == "f"
    assert "holder" not in by_name and "retainedNodes" not in by_name["f"]
    check_both_writers(module)
    in_c = debuginfo.parse_llvm(
        ctx, clang('struct __attribute__((btf_decl_tag("t"))) T {} t;', "c")
    )
    assert in_c.composites[0].fields["annotations"][0].fields == {"0": "btf_decl_tag", "1": "t"}
    check_both_writers(in_c)
    newer = debuginfo.parse_llvm(ctx, '!0 = !DIBasicType(name: "a", novel: DW_NEW_x | 4)')
    assert "novel: DW_NEW_x | 4" in debuginfo.format_llvm(newer.nodes)
    newer = debuginfo.parse_mlir(ctx, "#a = #llvm.di_subrange<novel = 1, count = #llvm.di_new<>>")
    assert len(newer.skipped) == 2 and repr(newer).endswith("2 fields skipped>")


def test_walk_archive_pickle_and_link_cover_debug_nodes(ctx):
    module = debuginfo.parse_llvm(ctx, clang(AWKWARD, "c++"))
    text = debuginfo.format_llvm(module.nodes)
    assert set(module.nodes) < set(ts.walk(*module.nodes)) and ts.verify(ctx) == []
    assert debuginfo.format_llvm(pickle.loads(pickle.dumps(module.nodes))) == text
    assert archive.dumps(archive.loads(archive.dumps(ctx))) == archive.dumps(ctx)
    dest = ts.Context()
    for _ in range(2):
        twins = ts.link(dest, ctx)
        assert debuginfo.format_llvm([twins[node] for node in module.nodes]) == text
        assert dest.stats() == ctx.stats()


def test_sixty_structs_that_all_point_at_each_other(ctx):
    members = " ".join(f"struct s{at} *p{at};" for at in range(60))
    source = "".join(f"struct s{at} {{ {members} }} v{at};" for at in range(60))
    text = clang(source, "c")
    module = debuginfo.parse_llvm(ctx, text)
    assert len(module.composites) == 60 and all(it.is_recursive for it in module.composites)
    assert len(debuginfo.format_llvm(module.composites)) < 2 * len(text)
    with pytest.raises(ts.LimitError, match="explodes"):
        debuginfo.format_mlir(module.composites)


CLASS = """
#self = {reference}
#this = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #self, sizeInBits = 64>
#signature = #llvm.di_subroutine_type<types = #llvm.di_null_type, #this>
#method = #llvm.di_subprogram<scope = #self, name = "m", file = <"a.cpp" in "">, type = #signature>
#class = {whole}
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #class, sizeInBits = 64>
#outer = #llvm.di_subprogram<scope = #class, name = "f", type = <types = #class, #pointer>>
#variable = #llvm.di_local_variable<scope = #outer, type = #pointer>
"""
BODY = 'tag = DW_TAG_class_type, name = "C", flags = "Bit0|NonTrivial", elements = #method'
FORMS = {
    "MLIR 22": CLASS.format(
        reference="#llvm.di_composite_type<recId = distinct[0]<>, isRecSelf = true>",
        whole=f"#llvm.di_composite_type<recId = distinct[0]<>, {BODY}>",
    ),
    "earlier": CLASS.format(
        reference="#llvm.di_recursive_type<id = distinct[0]<>>",
        whole="#llvm.di_recursive_type<id = distinct[0]<>, "
        f"baseType = #llvm.di_composite_type<{BODY}>>",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_class_and_its_method_are_one_composite(ctx, form):
    module = debuginfo.parse_mlir(ctx, FORMS[form])
    (composite,) = module.composites
    (method,) = composite.elements
    void, this = method.fields["type"].fields["types"]
    assert (method.fields["scope"], void, this.fields["baseType"]) == (composite, None, composite)
    assert (
        composite.is_recursive and composite.fields["flags"] == "DIFlagPrivate | DIFlagNonTrivial"
    )
    assert sum(node.tag == "DW_TAG_pointer_type" for node in module.nodes) == 1
    check_both_writers(module)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("#v = #llvm.di_local_variable<scope = #outer, type = #this>", "#v → #this → #self"),
        ('"a.b"() {a = #signature} : () -> ()', "#signature → #this → #self"),
        (
            "#d = #llvm.di_composite_type<recId = distinct[0]<>, tag = DW_TAG_union_type>",
            r"distinct\[0\]<> is already the id of a different type, on line 6",
        ),
        ("#d = #llvm.di_composite_type<recId = distinct[5]<>, isRecSelf = true>", "is unbound"),
        ("#d = #llvm.di_derived_type<baseType = #gone>", "'#gone' is no debug attribute"),
        ("#d = #llvm.di_derived_type<name = 1, name = 2>", "given twice"),
        ("#d = #llvm.di_derived_type<>", "needs a tag"),
        (
            "#d = #llvm.di_recursive_type<id = distinct[1]<>, baseType = 3>",
            "must wrap a whole type",
        ),
        ('#d = #llvm.di_composite_type<flags = "a b">', "malformed"),
        ("#this = #llvm.di_null_type", "already defined"),
    ],
)
def test_bad_attributes(ctx, form, ending, message):
    with pytest.raises(ts.ParseError, match=message):
        debuginfo.parse_mlir(ctx, FORMS[form] + ending)
    assert ctx.stats()["debug"] == 0


def test_the_check_does_not_follow_each_of_many_paths(ctx):
    lines = ["#t0 = #llvm.di_composite_type<recId = distinct[0]<>, isRecSelf = true>"]
    lines += [f"#t{n + 1} = #llvm.di_subroutine_type<types = #t{n}, #t{n}>" for n in range(200)]
    lines += [
        "#all = #llvm.di_composite_type<recId = distinct[0]<>, "
        "tag = DW_TAG_class_type, elements = #t200>"
    ]
    module = debuginfo.parse_mlir(ctx, "\n".join(lines))
    assert len(module.nodes) == 201 and len(debuginfo.format_mlir(module.composites)) < 50_000
    with pytest.raises(ts.ParseError, match=r"#t200 → .* \(189 more\) .* → #t0"):
        debuginfo.parse_mlir(ctx, "\n".join([*lines, "module attributes {a.b = #t200} {}"]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("!1 = !DIDerivedType(baseType: !7)", "line 2, column 31: !7 is used, but never defined"),
        ("!1 = !DILocation(scope: !7)", "!7 is used, but never defined"),
        ("!0 = !{}", "already defined, on line 1"),
        ('!1 = !DIFile(filename: "a", filename: "b")', "given twice"),
        ("!1 = !DIFile(flags: A | )", "a keyword or a flag"),
        ("!1 = !DIFile(3)", "the name of a field"),
        ("!1 = 3", "a metadata node"),
    ],
)
def test_bad_metadata(ctx, line, message):
    with pytest.raises(ts.ParseError, match=re.escape(message)):
        debuginfo.parse_llvm(ctx, f"!0 = !DICompositeType(tag: DW_TAG_class_type)\n{line}")
    assert ctx.stats()["debug"] == 0


def test_a_cycle_with_no_composite_is_held_though_mlir_cannot_spell_it(ctx):
    module = debuginfo.parse_llvm(
        ctx, "!0 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !0)"
    )
    (node,) = module.nodes
    assert node.fields["baseType"] is node and node.is_distinct
    with pytest.raises(ts.UnsupportedTypeError, match="MLIR cannot spell"):
        debuginfo.format_mlir([node])


@pytest.mark.no_cover
def test_a_long_ring(ctx):
    count = 20_000
    lines = [
        f"!{2 * n} = !DICompositeType(tag: DW_TAG_class_type, line: {n + 1}, "
        f"elements: !{{!{2 * n + 1}}})\n"
        f"!{2 * n + 1} = !DIDerivedType(tag: DW_TAG_pointer_type, "
        f"baseType: !{(2 * n + 2) % (2 * count)})\n"
        for n in range(count)
    ]
    composites = debuginfo.parse_llvm(ctx, "".join(lines)).composites
    assert all(it.is_recursive for it in composites)
    assert len(debuginfo.parse_mlir(ctx, debuginfo.format_mlir(composites[:1])).composites) == count


def test_generic_nodes(ctx):
    text = """
    !0 = !GenericDINode(tag: 5, operands: {})
    !1 = !GenericDINode(tag: DW_TAG_label, header: "h", operands: {null, !0, !"x", i32 3, !{}})
    !2 = !GenericDINode(tag: 5, operands: {!1})
    !3 = !DICompositeType(tag: DW_TAG_structure_type, elements: !{!0, !1, !2})
    """
    run("llvm-as-22", input=text)
    module = debuginfo.parse_llvm(ctx, text)
    empty, full, last = module.composites[0].elements
    assert (empty.fields["operands"], last.fields["operands"], module.skipped) == ((), (full,), ())
    assert full.fields["operands"][:4] == (None, empty, "x", "i32 3")


STUBS = """
#function_stub = #llvm.di_subprogram<recId = distinct[0]<>{0}>
#class_stub = #llvm.di_composite_type<recId = distinct[1]<>{0}>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #class_stub>
#class = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_class_type, name = "C",
  scope = #function_stub, elements = #pointer>
#function = #llvm.di_subprogram<recId = distinct[0]<>, name = "f", linkageName = "f",
  type = <types = #class>>
llvm.func @f() loc(fused<#function>["a":1:1])
"""


@pytest.mark.parametrize("more", ["", ", isRecSelf = false", ', name = "stub"'])
def test_a_stub_stands_for_the_full_node_with_its_id(ctx, more):
    text = STUBS.format(more)
    translated = run("mlir-translate-22", "--mlir-to-llvmir", input=text)
    for module in (debuginfo.parse_mlir(ctx, text), debuginfo.parse_llvm(ctx, translated)):
        (composite,) = module.composites
        assert composite.elements[0].fields["baseType"] is composite
        assert composite.fields["scope"].fields["type"].fields["types"] == (composite,)
    alone = debuginfo.parse_mlir(ctx, "#a = #llvm.di_subprogram<recId = distinct[0]<>>")
    assert [node.kind for node in alone.nodes] == ["DISubprogram"]
