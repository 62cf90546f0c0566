"""The algorithms for types take debug nodes too."""

import pytest

import typestore as ts
from typestore import debuginfo as di


def linked_list(ctx, bits):
    node, number = di.composite(ctx, "node"), di.basic_type(ctx, "int", bits, "DW_ATE_signed")
    members = [
        di.member(ctx, "next", di.pointer_type(ctx, node, 64), offset_in_bits=0, size_in_bits=64),
        di.member(
            ctx, "value", di.pointer_type(ctx, number, 64), offset_in_bits=64, size_in_bits=64
        ),
    ]
    node.set_body(members, size_in_bits=128)
    return node, number


def test_cycles_are_compared_replaced_and_linked(ctx):
    (narrow, small), (wide, large) = linked_list(ctx, 32), linked_list(ctx, 64)
    twin, _ = linked_list(ts.Context(), 32)
    assert ts.equivalent(narrow, twin) and not ts.equivalent(narrow, wide)
    assert ts.fingerprint(narrow) == ts.fingerprint(twin) != ts.fingerprint(wide)
    assert ts.link(ctx, twin)[twin] is narrow

    replaced = ts.replace([narrow], {small: large})[narrow]
    assert replaced not in (narrow, wide) and replaced.is_recursive
    assert ts.equivalent(replaced, wide) and small in ts.walk(narrow)


def test_a_type_and_a_debug_node_cannot_replace_each_other(ctx):
    node, number = linked_list(ctx, 32)
    for mapping in ({number: ctx.i32}, {ctx.i32: number}):
        with pytest.raises(TypeError):
            ts.replace([node], mapping)
