import pickle
import threading

import pytest
from llvmlite import ir

import typestore as ts
from tests.debuginfo.test_reading import check_both_writers
from tests.support import DEEP, examples, nested, read, run
from typestore import debuginfo as di
from typestore import strategies
from typestore.formats import archive
from typestore.interop.llvmlite import debug_type
from typestore.kinds import memoized


@pytest.fixture
def integer(ctx):
    return di.basic_type(ctx, "int", 32, "DW_ATE_signed")


def test_plain_nodes_go_by_content_and_composites_by_identity(ctx, integer):
    assert integer is di.node(ctx, "DIBasicType", encoding="DW_ATE_signed", size=32, name="int")
    assert di.composite(ctx, "S") is not di.composite(ctx, "S")
    assert not integer.is_distinct and not di.node(ctx, "DISubprogram", name="f").is_distinct
    assert di.node(ctx, "DISubprogram", spFlags="DISPFlagDefinition").is_distinct
    alias = di.node(ctx, "DIDerivedType", tag="DW_TAG_typedef", name="t", baseType=integer)
    assert di.member(ctx, "m", alias, offset_in_bits=0).size_in_bits == 32


def test_a_body_is_set_once(ctx, integer):
    name = 'Li"st\n\udcff'
    node = di.composite(ctx, name, line=3)
    members = [di.member(ctx, "next", di.pointer_type(ctx, node, 64), offset_in_bits=0, scope=node)]
    assert node.is_declaration and not node.is_recursive and node.members == ()
    assert pickle.loads(pickle.dumps(node)).is_declaration
    for write, parse in ((di.format_llvm, di.parse_llvm), (di.format_mlir, di.parse_mlir)):
        (copy,) = parse(ts.Context(), write([node])).composites
        assert copy.is_declaration and copy.name == name
    with pytest.raises(ts.RedefinitionError, match="another 'line'"):
        node.set_body(members, size_in_bits=64, line=4)
    for _ in range(2):
        node.set_body(members, size_in_bits=64)
    assert not node.is_declaration and node.is_recursive and node.members == tuple(members)
    with pytest.raises(ts.RedefinitionError, match="another 'elements'"):
        node.set_body([], size_in_bits=64)
    assert repr(node) == "<DICompositeType DW_TAG_structure_type 'Li\"st\\n\\udcff'>"


def test_llvm_and_mlir_accept_every_kind(ctx, integer):
    file = di.node(ctx, "DIFile", filename="a.cpp", directory="")
    space = di.node(ctx, "DINamespace", name="n", exportSymbols=True)
    red = di.node(ctx, "DIEnumerator", name="red", value=-1)
    colour = di.node(
        ctx, "DICompositeType", tag="DW_TAG_enumeration_type", name="E", elements=[red]
    )
    unit = di.node(ctx, "DICompileUnit", language="DW_LANG_C99", file=file, enums=[colour])
    owner = di.composite(ctx, "C", tag="DW_TAG_class_type", scope=space)
    signature = di.node(ctx, "DISubroutineType", types=[None, di.pointer_type(ctx, owner, 64)])
    parameters = [
        di.node(ctx, "DITemplateTypeParameter", name="T", type=integer),
        di.node(ctx, "DITemplateValueParameter", name="N", type=integer, value=3),
    ]
    method = di.node(ctx, "DISubprogram", name="m", scope=owner, type=signature)
    owner.set_body([method], size_in_bits=8, templateParams=parameters)
    module = di.parse_llvm(ts.Context(), di.format_llvm([unit, owner]))
    assert len(module.nodes) == 12 and di.format_llvm([]) == ""
    check_both_writers(module)


def test_refusals(ctx, integer):
    for make, error, message in [
        (lambda: di.node(ctx, "DIThing"), ts.InvalidTypeError, "use one of DIFile"),
        (lambda: di.node(ctx, "DIFile", name="a"), TypeError, "has no field 'name'"),
        (lambda: di.node(ctx, "DIFile", filename="a"), TypeError, "needs the field 'directory'"),
        (lambda: di.basic_type(ctx, 1, 8, "x"), TypeError, "must be a str"),
        (lambda: di.basic_type(ctx, "a", -8, "x"), ts.InvalidTypeError, "must be from 0"),
        (lambda: di.basic_type(ctx, "a", 8, "x)\n!9 = "), ts.InvalidTypeError, "takes a keyword"),
        (lambda: di.basic_type(ctx, "a", 8, "signed"), ts.InvalidTypeError, "with DW_ATE_, not"),
        (lambda: di.composite(ctx, "a", tag="union"), ts.InvalidTypeError, "with DW_TAG_, not"),
        (lambda: di.composite(ctx, "a", flags="DIFlagPublic | x"), ts.InvalidTypeError, "not 'x'"),
        (lambda: di.pointer_type(ctx, ctx.i8, 64), TypeError, "takes debug nodes"),
        (lambda: di.pointer_type(ts.Context(), integer, 64), ts.ContextMismatchError, "another"),
        (lambda: ctx.literal([integer]), TypeError, "must be a Type"),
        (lambda: di.format_llvm([integer], max_length=9), ts.LimitError, "longer than"),
    ]:
        with pytest.raises(error, match=message):
            make()


def test_the_nodes_of_a_loaded_context_can_be_found(ctx, integer):
    owner = di.composite(ctx, "S")
    owner.set_body([di.member(ctx, "x", integer, offset_in_bits=0)], size_in_bits=32)
    loaded = archive.loads(archive.dumps(ctx))
    assert [it.name for it in di.nodes_of(loaded)] == ["S", "int", "x"]
    assert di.format_llvm(di.nodes_of(loaded)[:1]) == di.format_llvm([owner])


def test_verify_reports_a_composite_that_holds_itself(ctx):
    node = di.composite(ctx, "S")
    static = di.member(ctx, "s", node, offset_in_bits=0, flags="DIFlagStaticMember")
    node.set_body([static], size_in_bits=0)
    assert ts.verify(ctx) == []
    other = di.composite(ctx, "T")
    other.set_body([di.member(ctx, "t", other, offset_in_bits=0)], size_in_bits=0)
    assert [problem.type for problem in ts.verify(ctx)] == [other]


def test_describe_follows_the_layout_and_the_field_names(x86):
    ctx = read("%Later = type opaque")
    with ts.StructBuilder(ctx, "List") as builder:
        builder.add(ctx.i1, "flag")
        builder.add(ctx.pointer(builder.type), "next")
        builder.add(ctx.pointer(ctx.structs["Later"]))
    described = di.describe(builder.type, x86)
    found = [(it.name, it.offset_in_bits, it.size_in_bits) for it in described.members]
    assert found == [("flag", 0, 8), ("next", 64, 64), ("_2", 128, 64)]
    assert (described.name, described.size_in_bits, described.is_recursive) == ("List", 192, True)
    assert di.describe(builder.type, ts.DataLayout("p:32:32")).size_in_bits == 96

    later = described.members[2].fields["baseType"].fields["baseType"]
    assert later.is_declaration
    with pytest.raises(ts.UnsizedTypeError):
        di.describe(ctx.literal([ctx.structs["Later"]]), x86)
    assert di.describe(ctx.define("Later", [ctx.f32]), x86) is later and not later.is_declaration


def test_llvm_accepts_the_description_of_generated_structs(ctx, x86):
    structs = examples(strategies.structs(ctx, sized=True))
    composites = [di.describe(struct, x86) for struct in structs]
    for struct, composite in zip(structs, composites, strict=True):
        offsets = tuple(it.offset_in_bits // 8 for it in composite.members)
        assert offsets == x86.struct_layout(struct).offsets
    run("llvm-as-22", input=di.format_llvm(composites))
    run("mlir-opt-22", input=di.format_mlir(composites))


@pytest.mark.no_cover
def test_depth_and_doubling(ctx, x86):
    assert di.describe(nested(ctx.i8, 50, width=2), x86).size_in_bits == 2**53
    assert (
        di.format_llvm([di.describe(nested(ctx.i16, DEEP // 10), x86)]).count("distinct")
        == DEEP // 10
    )


OMISSIONS = {
    "unit": ("DISubprogram", {"name": "f", "spFlags": "DISPFlagDefinition"}),
    "baseType": ("DICompositeType", {"tag": "DW_TAG_array_type", "elements": []}),
    "elements": ("DICompositeType", {"tag": "DW_TAG_array_type", "flags": "DIFlagVector"}),
}


@pytest.mark.parametrize("field", OMISSIONS)
def test_an_omission_that_would_cost_all_debug_information_is_refused(ctx, x86, integer, field):
    kind, fields = OMISSIONS[field]
    made = di.node(ctx, kind, **fields, **{"baseType": integer} if field == "elements" else {})
    module = ir.Module()
    before = str(module)
    for write in (di.format_llvm, di.format_mlir, lambda it: debug_type(module, x86, *it)):
        with pytest.raises(ts.UnsupportedTypeError, match=f"needs the field '{field}'"):
            write([made])
    assert str(module) == before


def facts_of(node):
    return node.size_in_bits, sorted(node.fields), node.children, node.is_declaration


def test_another_thread_sees_no_body_that_may_be_taken_back(ctx, integer):
    node, seen = di.composite(ctx, "S", line=3), []
    before = facts_of(node)
    with pytest.raises(KeyError), ctx.transaction():
        node.set_body([di.member(ctx, "x", integer, offset_in_bits=0)], size_in_bits=32)
        reader = threading.Thread(target=lambda: seen.append(facts_of(node)), daemon=True)
        reader.start()
        reader.join(30)
        assert node.size_in_bits == 32
        raise KeyError
    assert seen == [before] == [facts_of(node)] and before[1] == ["line", "name", "tag"]


@pytest.mark.parametrize("name", ["size_in_bits", "fields", "members", "is_declaration"])
def test_a_memoized_reader_follows_the_body(ctx, integer, name):
    node, read = di.composite(ctx, "S"), memoized(lambda it: getattr(it, name))
    members, before = [di.member(ctx, "x", integer, offset_in_bits=0)], read(node)
    with pytest.raises(KeyError), ctx.transaction():
        node.set_body(members, size_in_bits=64)
        assert read(node) == getattr(node, name) != before
        raise KeyError
    assert read(node) == before
    node.set_body(members, size_in_bits=32)
    assert read(node) == getattr(node, name) != before
