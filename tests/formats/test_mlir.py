import pytest

import typestore as ts
from tests.graph.graphs import tangles
from tests.support import DEEP, cases, examples, nested, observable, read, run, shared
from typestore import strategies
from typestore.formats import llvm, mlir


def through_mlir_opt(types):
    text = "".join(f'"test.op"() {{t = {mlir.format_type(t)}}} : () -> ()\n' for t in types)
    printed = run("mlir-opt-22", "--allow-unregistered-dialect", input=text).decode()
    lines = [line.strip() for line in printed.splitlines() if "test.op" in line]
    assert lines == text.splitlines()
    return mlir.parse_module(ts.Context(), printed)


def erased_bodies(structs):
    return {it.name: llvm.format_body(it, opaque_pointers=True) for it in structs}


def test_every_recorded_text():
    for case in cases("mlir_syntax"):
        ctx = ts.Context()
        if not case["ok"]:
            with pytest.raises(ts.ParseError):
                mlir.parse_type(ctx, case["text"])
            assert not ctx.structs
            continue
        parsed = mlir.parse_type(ctx, case["text"])
        assert mlir.format_type(parsed) == case["printed"], case
        if "llvm" in case:
            assert llvm.format_type(parsed) == case["llvm"]
            assert sorted(llvm.format_definitions([parsed]).splitlines()) == sorted(
                case["llvm_defs"]
            )


def test_generated_types_come_back_the_same_from_mlir_opt(ctx):
    back = through_mlir_opt(examples(strategies.types(ctx) | strategies.structs(ctx)))
    ours = [ctx.structs[name] for name in back.structs]
    assert len(ours) > 20 and erased_bodies(back.structs.values()) == erased_bodies(ours)


def test_structs_that_hold_each_other_are_printed_as_mlir_prints_them():
    merged = ts.Context()
    for tangle in examples(tangles(self_holding=True))[::5]:
        ts.link(merged, tangle)
    structs = list(merged.structs.values())
    assert ts.verify(merged) and set(through_mlir_opt(structs).structs) == set(merged.structs)
    run("mlir-opt-22", input=mlir.format_module(structs))


def test_real_modules():
    for path in shared("real/c*.ll"):
        structs = read(path.read_bytes()).structs
        expected = erased_bodies(structs.values())
        assert erased_bodies(through_mlir_opt(structs.values()).structs.values()) == expected
        aliased = mlir.format_module(structs.values())
        for text in (aliased, run("mlir-opt-22", input=aliased)):
            assert erased_bodies(mlir.parse_module(ts.Context(), text).structs.values()) == expected

        imported = run("mlir-translate-22", "--import-llvm", path, warns=True)
        found = erased_bodies(mlir.parse_module(ts.Context(), imported).structs.values())
        assert found and found == {name: expected[name] for name in found}


MODULE = r"""
// !llvm.struct<"comment", (i8)> {
#map = affine_map<(d0) -> (d0)>
!int = i32
!tensor = tensor<4x!llvm.struct<"in tensor", (i8)>>
!function = (i8) -> !llvm.struct<"result", opaque>
!pair = !llvm.struct<"pair", (!int, array<2 x !int>)>
module attributes {note = "!llvm.struct<\"string\", (i8)> }"} {
  "other.op"() {a = !other.struct<"theirs", ?>, b = #other<"!">} : () -> (!tensor, !function)
  llvm.func @f(!llvm.array<2 x struct<"outer", (!pair, !llvm<ptr<1>>)>>)
  "other.op"() : () -> (!llvm.struct<(index, struct<"beside", ()>)>,
    !llvm.array<2 x vector<2x2xi8>>)
}
"""


@pytest.mark.parametrize("saved", [MODULE, MODULE.replace("\n", "\r\n").encode("utf-16")])
def test_structs_are_found_through_aliases_and_past_other_dialects(saved):
    module = mlir.parse_module(ts.Context(), saved)
    assert erased_bodies(module.structs.values()) == {
        "in tensor": "{ i8 }",
        "result": "opaque",
        "pair": "{ i32, [2 x i32] }",
        "outer": "{ %pair, ptr addrspace(1) }",
        "beside": "{}",
    }
    assert module.structs["result"].state is ts.StructState.OPAQUE
    assert repr(module) == "<MLIR module with 5 structs>"


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ('!llvm.struct<"s", (index)>', "column 20: LLVM IR has no type like 'index'"),
        ('!llvm.struct<"s", (!tensor)>', "LLVM IR has no type like '!tensor'"),
        ('!llvm.struct<"s", (!gone)>', "the alias '!gone' is not defined"),
        ('!llvm.struct<"pair", ()>', "already has a body"),
        ('!llvm.struct<"pair", opaque>', "cannot be opaque"),
        ("!llvm.struct<(i8,)>", "expected a type"),
        ("!llvm<i8>", "the keyword of an LLVM dialect type"),
        ("!llvm.struct<(index", "expected '>'"),
        (
            '!llvm.array<1 x vector<2x!llvm.target<"llvm.test.vectorelement">>>',
            "no vectors of target",
        ),
        ("!int = i8", "already defined"),
        ("module {", "never closed"),
        ("}", "closes nothing"),
        ('"open', "never closed"),
    ],
)
def test_a_failed_read_says_why_and_leaves_no_half_set_body(ctx, ending, message):
    ctx.identified("pair")
    before = observable(ctx)
    with pytest.raises(ts.ParseError, match=message) as caught:
        mlir.parse_module(ctx, MODULE + ending)
    assert caught.value.line == MODULE.count("\n") + 1
    assert observable(ctx) == before


def test_opaque_leaves_a_declared_struct_as_it_is(ctx):
    declared = ctx.identified("s")
    assert mlir.parse_type(ctx, '!llvm.struct<"s", opaque>').state is ts.StructState.DECLARED
    assert mlir.format_type(ctx.pointer(declared)) == "!llvm.ptr"


@pytest.mark.no_cover
def test_depth(ctx):
    deep = nested(ctx.i8, DEEP)
    text = mlir.format_type(deep)
    assert mlir.parse_type(ctx, text) is deep
    for hostile in (
        f"!llvm.struct<({text})>",
        "{" * 50_000_000,
        "!llvm.struct<(index" + "<" * 200_000,
    ):
        with pytest.raises(ts.LimitError, match="100,000 levels"):
            mlir.parse_module(ctx, hostile)


def test_what_the_writer_refuses(ctx):
    clique = [ctx.identified(f"s{number}") for number in range(30)]
    for struct in clique:
        struct.set_body(clique)
    for enormous in (nested(ctx.i8, 50, width=2), clique[0]):
        with pytest.raises(ts.LimitError):
            mlir.format_type(enormous)
    vector = ctx.vector(ctx.target("llvm.test.vectorelement"), 2)
    with pytest.raises(ts.UnsupportedTypeError, match="field 0 → <2 x target"):
        mlir.format_type(ctx.literal([vector]))


def test_aliases_keep_a_module_of_doublings_small(ctx):
    struct = ctx.i8
    for _ in range(50):
        struct = ctx.new_identified("a b", [struct, struct])
    ctx.define("a_b", [ctx.target("t", [struct])])
    text = mlir.format_module(ctx.structs.values())
    copy = mlir.parse_module(ts.Context(), text).structs
    assert len(text) < 10_000 and ts.equivalent(copy["a_b"], ctx.structs["a_b"])
