"""How debug nodes are stored. Archives hold these shapes, so they can never change."""

import pytest

import typestore as ts
from typestore import debuginfo as di
from typestore.debuginfo.fields import Word
from typestore.debuginfo.nodes import new_distinct, plain_node
from typestore.engine.states import DECLARED, DEFINED
from typestore.engine.storage import Body, give_body
from typestore.types.transaction import transact


def test_each_form_of_value_has_its_shape_and_comes_back(ctx):
    file = di.node(ctx, "DIFile", filename="a", directory="")
    parameter = di.node(ctx, "DITemplateValueParameter", name="N", type=file, value=-3, defaulted=1)
    assert parameter._shape()[2:] == (
        *("name", "text", "N", "type", "node", 0),
        *("value", "word", "i64 -3", "defaulted", "bool", True),
    )
    assert [type(it) for it in parameter.fields.values()] == [str, di.DebugNode, Word, bool]
    space = di.node(ctx, "DINamespace", exportSymbols=0)
    assert space._shape()[2:] == ("scope", "null", 0, "exportSymbols", "bool", False)
    assert space.fields == {"scope": None, "exportSymbols": False} and space.is_distinct is False


def test_a_list_keeps_its_order_past_ten_items(ctx):
    items = tuple(di.node(ctx, "DISubrange", count=count) for count in range(12))
    assert di.node(ctx, "DISubroutineType", types=items).fields["types"] == items


def test_extra_data_is_a_constant_or_a_node(ctx):
    def extra(value):
        return di.pointer_type(ctx, None, 8, extraData=value).fields["extraData"]

    other = di.node(ctx, "DISubrange")
    assert (extra(-1), extra(other)) == ("i64 -1", other)
    with pytest.raises(TypeError, match="must be an int"):
        di.node(ctx, "DISubrange", count=other)


@pytest.mark.parametrize(("field", "lowest"), [("size", 0), ("stride", -(2**63))])
def test_the_range_of_a_number(ctx, field, lowest):
    kind = {"size": "DIBasicType", "stride": "DISubrange"}[field]
    for value in (lowest, lowest + 2**64 - 1):
        assert di.node(ctx, kind, **{field: value}).fields == {field: value}
    for value in (lowest - 1, lowest + 2**64):
        with pytest.raises(ts.InvalidTypeError, match=f"^the field '{field}' of a {kind} must be"):
            di.node(ctx, kind, **{field: value})


def test_only_flags_can_be_joined(ctx):
    flags = {"flags": "DIFlagPublic | 64", "spFlags": "DISPFlagVirtual|DISPFlagPure"}
    assert di.node(ctx, "DISubprogram", **flags).fields == flags
    for wrong in (
        {"tag": "DW_TAG_a | DW_TAG_b"},
        {"tag": "XDW_TAG_a"},
        {"flags": "DIFlagA |\tDIFlagB"},
    ):
        with pytest.raises(ts.InvalidTypeError, match="takes a keyword"):
            di.node(ctx, "DIBasicType", **wrong)


def test_a_value_is_not_taken_for_the_name_of_a_field(ctx):
    node = di.node(ctx, "DIFile", filename="name", directory="", source="name")
    assert (node.name, repr(node)) == ("", "<DIFile>")
    assert plain_node(ctx, ("debug", "X", "a", "text", "name", "text", "int", 1), []).name == ""


def test_a_whole_composite_takes_no_more_fields(ctx):
    whole = di.composite(ctx, "S")
    whole.set_body([], size_in_bits=0)
    with pytest.raises(ts.RedefinitionError, match="another 'line'"):
        whole.set_body([], size_in_bits=0, line=1)


@pytest.mark.parametrize(
    "shape",
    [
        ("debug", "X", "a", "int"),
        ("other", "X"),
        ("debug", "X Y"),
        ("debug", "Xé"),
        ("debug", "X", 1, "int", 1),
        ("debug", "X", "a", "int", 1, "a", "int", 1),
        ("debug", "X", "a", "node", 0),
        ("debug", "X", "a", "int", "1"),
        ("debug", "X", "a", "text", "\ud800"),
        ("debug", "X", "a", "word", ""),
        ("debug", "X", "a", "word", "a)\n!9 = "),
        ("debug", "DICompositeType"),
    ],
)
def test_a_shape_from_an_archive_cannot_pose_as_ir(ctx, shape):
    with pytest.raises(ts.InvalidTypeError):
        plain_node(ctx, shape, [])


def test_a_distinct_node_is_filled_only_with_content_of_its_kind(ctx):
    def fill(kind, shape, children, state):
        def plan(transaction):
            node = new_distinct(transaction, kind)
            give_body(transaction, node, Body(state, shape, ()), children)
            return node

        return transact(ctx, plan)

    assert fill("DICompositeType", ("debug", "DICompositeType"), [], DECLARED).is_declaration
    for kind, state in (("DIFile", DEFINED), ("DICompileUnit", DECLARED)):
        with pytest.raises(ts.InvalidTypeError, match=r"^a DICompileUnit cannot be given this"):
            fill("DICompileUnit", ("debug", kind), [], state)
    with pytest.raises(TypeError, match=r"^a debug node cannot hold a IntegerType$"):
        fill("DICompileUnit", ("debug", "DICompileUnit", "a", "node", 0), [ctx.i8], DEFINED)
