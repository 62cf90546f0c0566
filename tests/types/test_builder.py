import pickle

import pytest

import typestore as ts


def test_fields_are_usable_while_the_struct_grows(ctx, x86):
    with ts.StructBuilder(ctx, "List") as b:
        tag, first, second = b.add(ctx.i8), b.add(ctx.i32, "first"), b.add(ctx.i32, "second")
        pair = b.add(ctx.array(ctx.pointer(b.type), 2))
        assert first != second and len({tag, first, second, pair}) == 4
        assert (second.struct, second.index, second.type, second.name) == (
            b.type,
            2,
            ctx.i32,
            "second",
        )
        assert [x86.offset_of(b.type, [0, it]) for it in (pair, tag, second)] == [16, 0, 8]
        assert x86.offset_of(b.type, [0, pair, 1]) == 24
        assert ts.DataLayout("p:32:32").offset_of(b.type, [0, pair, 1]) == 16
        assert ts.indexed_type(b.type, [0, pair, 1]) is ctx.pointer(b.type)
        assert b.type.is_opaque and b.type.fields == ()
        for indices in ([1, first], [0, 1], [0]):
            with pytest.raises(ts.UnsizedTypeError, match="%List has no body"):
                x86.offset_of(b.type, indices)
    assert b.type.fields == (tag, first, second, pair)
    assert (b.type.field("second"), hash(b.type.field("second"))) == (second, hash(second))
    assert (b.type.field("second").name, b.type.fields[0].name) == ("second", None)
    assert x86.offset_of(b.type, [1, second]) == 40
    assert b.finish() is b.type and hash(first) != hash(second)
    assert (repr(second), repr(tag)) == (
        "<Field 2 'second' of %List: i32>",
        "<Field 0 of %List: i8>",
    )
    assert repr(b) == "<StructBuilder of %List, with 4 fields>"
    assert tag != 0 and tag != ctx.literal([ctx.i8]).fields[0]


def test_a_declared_struct_can_be_built_packed(ctx, x86):
    builder = ts.StructBuilder(ctx, ctx.identified("s"), packed=True)
    fields = [builder.add(ctx.i8), builder.add(ctx.i64)]
    assert x86.offset_of(builder.type, [0, fields[1]]) == 1
    assert builder.finish().is_packed
    with pytest.raises(ts.RedefinitionError, match="has finished"):
        builder.add(ctx.i8)


def test_an_exception_leaves_the_struct_declared_and_its_fields_void(ctx, x86):
    with pytest.raises(KeyError), ts.StructBuilder(ctx, "s") as failed:
        void = failed.add(ctx.i8, "x")
        raise KeyError
    assert failed.type.state is ts.StructState.DECLARED
    with pytest.raises(ts.RedefinitionError, match="has failed"):
        failed.finish()
    with ts.StructBuilder(ctx, "s") as second:
        good = second.add(ctx.i8, "y")
        assert good != void
    assert good != void != second.type.fields[0] and void == void
    for field in (void, pickle.loads(pickle.dumps(void))):
        with pytest.raises(ts.InvalidIndexError, match="void"):
            x86.offset_of(field.struct, [0, field])


def test_a_body_from_elsewhere_voids_the_fields_that_it_contradicts(ctx):
    builder = ts.StructBuilder(ctx, "s")
    agreed, field, moved = builder.add(ctx.i1), builder.add(ctx.i8), builder.add(ctx.i8)
    assert agreed != ts.StructBuilder(ctx, "s").add(ctx.i1)
    builder.type.set_body([ctx.i1, ctx.i16, ctx.i8])
    assert ts.indexed_type(builder.type, [0, agreed]) is ctx.i1
    for void in (field, moved):
        with pytest.raises(ts.InvalidIndexError, match="void"):
            ts.indexed_type(builder.type, [0, void])
    with pytest.raises(ts.RedefinitionError, match="field 1 is i16, not i8"):
        builder.finish()
    with pytest.raises(ts.InvalidIndexError, match="void"):
        ts.indexed_type(builder.type, [0, agreed])


def test_where_equal_bodies_meet_old_names_stay_and_missing_ones_are_filled_in(ctx):
    for names in (["a", None, None], ["x", "b", None], [None] * 3):
        with ts.StructBuilder(ctx, "s") as builder:
            for name in names:
                builder.add(ctx.i8, name)
    assert [field.name for field in builder.type.fields] == ["a", "b", None]


def build(ctx, name, *names):
    with ts.StructBuilder(ctx, name) as builder:
        for field in names:
            builder.add(ctx.i8, field)
    return builder.type


def test_one_name_at_two_positions_is_a_redefinition(ctx):
    point = build(ctx, "P", "x", "y", None)
    for names in (["y", "x", None], [None, None, "x"]):
        with pytest.raises(ts.RedefinitionError, match=r"'[xy]' is field [01], not"):
            build(ctx, "P", *names)
        with pytest.raises(ts.RedefinitionError, match=r"'[xy]' is field [01], not"):
            ctx.define("P", point.body, field_names=names)
    assert [field.name for field in point.fields] == ["x", "y", None]


def test_one_name_at_two_positions_is_a_different_body_for_link(ctx):
    ours, source = build(ctx, "P", "x", "y"), ts.Context()
    theirs = build(source, "P", "y", "x")
    holder = source.define("H", [theirs])
    ctx.define("H", [ours])
    with pytest.raises(ts.LinkError, match=r"'y' is field 1 in the destination, and field 0"):
        ts.link(ctx, source, on_conflict="error")
    for _ in range(2):
        twins = ts.link(ctx, source)
        assert dict(twins.renamed) == {"P": "P.1", "H": "H.1"}
        assert (twins[theirs].field("x").index, ours.field("x").index) == (1, 0)
        assert twins[holder].body == (twins[theirs],)


def test_refusals(ctx):
    builder = ts.StructBuilder(ctx, "s")
    builder.add(ctx.i8, "x")
    for arguments, error, message in [
        ((ctx.i8, "x"), ts.InvalidTypeError, "field 0 of %s is already called 'x'"),
        ((ctx.void,), ts.InvalidTypeError, "field 1 cannot be void"),
        ((ts.Context().i8,), ts.ContextMismatchError, "another context"),
        (("i8",), TypeError, "must be a Type"),
        ((ctx.i8, 3), TypeError, "must be a str"),
    ]:
        with pytest.raises(error, match=message):
            builder.add(*arguments)
    assert builder.finish().body == (ctx.i8,)
    with pytest.raises(
        ts.InvalidIndexError, match=r"%s has no field named 'y'; its names are 'x'$"
    ):
        builder.type.field("y")
    with pytest.raises(ts.InvalidIndexError, match="its fields have no names"):
        ctx.literal([ctx.i8]).field("x")
    for struct in (ctx.opaque("o"), ctx.literal([])):
        with pytest.raises(ts.RedefinitionError):
            ts.StructBuilder(ctx, struct)
    with pytest.raises(ts.ContextMismatchError, match="the struct to build"):
        ts.StructBuilder(ts.Context(), builder.type)


def test_each_new_field_costs_one_step(ctx, x86):
    builder = ts.StructBuilder(ctx, "s")
    offsets = [x86.offset_of(builder.type, [0, builder.add(ctx.i16)]) for _ in range(30_000)]
    assert tuple(offsets) == x86.struct_layout(builder.finish()).offsets
