"""`replace` and `link` with kinds of the user's own."""

import pickle

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Enum, Slice
from typestore.formats import archive, llvm, mlir

LONG = 90_000


def tree(ctx, element):
    made = Enum(ctx, "Tree", (element,))
    made.set_body((("leaf", element), ("node", Slice(ctx, made))))
    return made


def test_replace_instantiates_a_generic_type(ctx):
    generic = tree(ctx, ctx.identified("T"))
    of_int = ts.replace([generic], {ctx.identified("T"): ctx.i32})[generic]
    assert of_int is Enum(ctx, "Tree", (ctx.i32,)) and of_int.body[1][1] is Slice(ctx, of_int)
    assert ts.replace([generic], {ctx.identified("T"): ctx.i32})[generic] is of_int


def test_a_second_copy_of_a_named_struct_is_named_as_the_cause(ctx):
    parameter = ctx.identified("T")
    generic = Enum(ctx, "List", (parameter,))
    generic.set_body([ctx.define("Cell", [parameter])])
    ts.replace([generic], {parameter: ctx.i32})
    with pytest.raises(ts.RedefinitionError, match="reaches %Cell, of which each replacement"):
        ts.replace([generic], {parameter: ctx.i32})


def test_replace_cannot_change_a_body(ctx):
    generic, alias = tree(ctx, ctx.i8), Alias(ctx, "a")
    alias.set_body(ctx.i8)
    Enum(ctx, "Tree", (ctx.i16,)).set_body(())
    before = archive.dumps(ctx)
    with pytest.raises(ts.RedefinitionError, match="but not its key"):
        ts.replace([generic, alias], {ctx.i8: ctx.i32})
    with pytest.raises(ts.RedefinitionError, match="already has another body"):
        ts.replace([generic], {ctx.i8: ctx.i16})
    assert archive.dumps(ctx) == before


def test_link_gives_a_declared_type_the_other_side_s_body(ctx):
    declared, source = Enum(ctx, "Tree", (ctx.i8,)), ts.Context()
    theirs = tree(source, source.i8)
    assert ts.link(ctx, source)[theirs] is declared and ts.equivalent(declared, theirs)
    bare = Enum(source, "bare")
    Enum(ctx, "bare").set_body(())
    assert ts.link(ctx, source)[bare].body == () and bare.body is None


def test_link_refuses_two_bodies(ctx):
    source = ts.Context()
    source.define("new", [Box(source, source.i8)])
    Alias(source, "a").set_body(source.i8)
    Alias(ctx, "a").set_body(ctx.i16)
    before = archive.dumps(ctx)
    with pytest.raises(ts.LinkError, match=r"test\.alias<'a'> = i16, and in the source .* = i8"):
        ts.link(ctx, source)
    assert archive.dumps(ctx) == before


def test_a_key_follows_a_struct_that_link_renames(ctx):
    source = ts.Context()
    ours, theirs = tree(ctx, ctx.define("s", [ctx.i8])), tree(source, source.define("s", []))
    assert ts.link(ctx, source)[theirs] is Enum(ctx, "Tree", (ctx.structs["s.1"],)) is not ours


def in_boxes(leaf):
    for _ in range(LONG):
        leaf = Box(leaf.context, leaf)
    return leaf


def in_bodies(leaf):
    links = [Enum(leaf.context, str(number), (leaf,)) for number in range(LONG)]
    for outer, inner in zip(links, [*links[1:], leaf], strict=True):
        outer.set_body((("next", inner),))
    return links[0]


@pytest.mark.parametrize("chain", [in_boxes, in_bodies])
@pytest.mark.no_cover
def test_a_long_chain_goes_through_every_operation(ctx, x86, chain):
    root = chain(ctx.i8)
    assert len(list(ts.walk(root))) == LONG + 1 and len(repr(root)) < 300 and str(root)
    copy = pickle.loads(pickle.dumps(root))
    assert ts.equivalent(root, copy) and ts.fingerprint(root) == ts.fingerprint(copy)
    assert ts.link(ctx, copy)[copy] is root
    assert ts.replace([copy], {copy.context.i8: copy.context.i16})[copy] is not copy
    assert root.is_sized and x86.alloc_size(root) == LONG + 1 and ts.verify(ctx) == []
    assert len(x86.indices_at(root, LONG)) == LONG + 1
    assert llvm.format_type(root).count("{") == mlir.format_type(root).count("(") == LONG
