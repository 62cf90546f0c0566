"""`describe` on C types gives the members that clang's `-g` gives."""

import pytest

import typestore as ts
from tests.c.clang import TRIPLES, drawn_calls
from tests.c.source import FLAGS, declare, definitions
from tests.support import run
from typestore import c
from typestore import debuginfo as di
from typestore.c.source import records_of


def type_facts(node):
    """All but the names, since clang calls every complex type "complex"."""
    if node is None or node.tag in ("DW_TAG_structure_type", "DW_TAG_union_type"):
        return node and node.name
    fields = node.fields
    counts = [it.fields["count"] for it in fields.get("elements", ())]
    inner = type_facts(fields.get("baseType"))
    if counts:  # clang makes one node of an array of arrays.
        return [*counts, *(inner if isinstance(inner, list) else [inner])]
    return node.size_in_bits, fields.get("encoding"), inner


def facts(composite):
    members = [
        (it.name, it.offset_in_bits, it.size_in_bits, it.fields.get("flags"))
        for it in composite.members
    ]
    types = [type_facts(it.fields["baseType"]) for it in composite.members]
    return composite.tag, composite.size_in_bits, members, types


@pytest.mark.parametrize("triple", [TRIPLES[0], TRIPLES[1], TRIPLES[2], TRIPLES[5]])
def test_generated_records(triple):
    abi, records = c.Abi.for_target(triple), records_of([it for it, _ in drawn_calls()])[:200]
    text = definitions(records) + "".join(f"{declare(it, f'v{it.name}')};" for it in records)
    options = [f"--target={triple}", "-g", "-S", "-emit-llvm", "-o-", "-"]
    theirs = di.parse_llvm(ts.Context(), run("clang-22", *FLAGS, *options, input=text).decode())
    by_name = {it.name: it for it in theirs.composites}
    ours = [di.describe(it, abi) for it in records]
    for record, described in zip(records, ours, strict=True):
        assert facts(described) == facts(by_name[record.name]), definitions([record])
        assert di.describe(record, abi.layout) is described
    ctx = records[0].context
    file = di.node(ctx, "DIFile", filename="a.c", directory=".")
    fields = {"language": "DW_LANG_C11", "emissionKind": "FullDebug", "retainedTypes": ours}
    unit = di.node(ctx, "DICompileUnit", file=file, **fields)
    run("llvm-as-22", "-o", "-", input=di.format_llvm([unit]))


def test_a_declaration_is_completed_by_a_later_call(ctx):
    abi, late, int_ = c.Abi.host(), c.Record(ctx, "late"), c.Scalar(ctx, "int")
    function = c.Function(ctx, c.Scalar(ctx, "void"), [c.Pointer(ctx, late)], True)
    result, pointer, dots = di.describe(function, abi).fields["types"]
    assert result is dots is None and pointer.fields["baseType"].is_declaration
    late.define([c.Member("n", int_)])
    di.describe(function, abi)
    assert pointer.fields["baseType"].members[0].fields["baseType"] is di.describe(int_, abi)


def test_bad_input(ctx):
    int_ = c.Scalar(ctx, "int")
    with pytest.raises(ts.TypeStoreError, match="for_target"):
        di.describe(int_, ts.DataLayout(str(c.Abi.host().layout)))
    with pytest.raises(TypeError, match="must be a DataLayout"):
        di.describe(int_, "x86_64-linux-gnu")
    with pytest.raises(ts.InvalidTypeError, match="void"):
        di.describe(c.Scalar(ctx, "void"), c.Abi.host())


def test_a_layout_with_no_triple_is_refused_wherever_a_c_type_is_reached(ctx):
    bare, int_, late = (
        ts.DataLayout(str(c.Abi.host().layout)),
        c.Scalar(ctx, "int"),
        c.Record(ctx, "late"),
    )
    for t in (late, c.Function(ctx, int_, []), ctx.literal([ctx.pointer(int_)])):
        with pytest.raises(ts.TypeStoreError, match="for_target"):
            di.describe(t, bare)


def test_enums_and_atomics_are_described_as_clang_does(ctx):
    text = "enum mode { LOW = -3, HIGH = 7 }; struct s { enum mode m; _Atomic int n; } v;"
    theirs = run("clang-22", "-xc", "-g", "-S", "-emit-llvm", "-o-", "-", input=text).decode()
    (wanted,) = [it for it in di.parse_llvm(ts.Context(), theirs).composites if it.name == "s"]
    int_, record = c.Scalar(ctx, "int"), c.Record(ctx, "s")
    mode = c.Enum(ctx, "mode", [("LOW", -3), ("HIGH", 7)], int_)
    record.define([c.Member("m", mode), c.Member("n", c.Atomic(ctx, int_))])

    def parts(composite):
        enum, atomic = (it.fields["baseType"] for it in composite.members)
        named = [it.fields for it in enum.elements]
        return enum.tag, enum.name, named, atomic.tag, atomic.fields["baseType"].fields

    assert parts(di.describe(record, c.Abi.host())) == parts(wanted)
