"""`link` of roots, `match="name"`, and field names."""

import pytest
from hypothesis import given

import typestore as ts
from tests.graph.graphs import tangles
from tests.support import described, read
from tests.test_growth import growth
from typestore.formats import archive

SOURCE = "%Vec.3 = type { %Item* }\n%Item = type { i8 }\n%Other = type { i16 }"


@pytest.mark.parametrize("given_as", [lambda it: it, lambda it: [it], lambda it: iter([it, it])])
def test_only_what_the_roots_reach_is_linked(ctx, given_as):
    root = read(SOURCE).structs["Vec.3"]
    twins = ts.link(ctx, given_as(root))
    assert list(ctx.structs) == ["Item", "Vec.3"] and set(twins) == set(ts.walk(root))
    assert ts.equivalent(twins[root], root) and len(ts.link(ctx, [])) == 0


def test_the_rest_of_the_source_costs_nothing():
    def link_each(count):
        dest, source = ts.Context(), ts.Context()
        for number in range(count):
            ts.link(dest, source.define(f"s.{number}", [source.array(source.i8, number)]))

    assert growth(link_each) < 5


def test_bad_roots(ctx):
    with pytest.raises(ts.ContextMismatchError):
        ts.link(ctx, [ts.Context().i8, ts.Context().i8])
    for wrong in ("a.ll", 3, [None]):
        with pytest.raises(TypeError):
            ts.link(ctx, wrong)
    with pytest.raises(ts.LinkError, match="match must be 'stem' or 'name', not 'body'"):
        ts.link(ctx, ts.Context(), match="body")


@pytest.mark.parametrize(("match", "twin"), [("stem", "Vec.2"), ("name", "Vec.3")])
def test_matching_by_name_keeps_suffixes_apart(match, twin):
    dest, source = read(SOURCE.replace("Vec.3", "Vec.2")), read(SOURCE)
    assert ts.link(dest, source, match=match)[source.structs["Vec.3"]].name == twin


@given(tangles(), tangles())
def test_by_name_no_struct_merges_with_one_of_another_name(dest, source):
    twins = ts.link(dest, source, match="name")
    assert all(twins[source.structs[name]].name == name for name in twins.merged)


@given(tangles(), tangles())
def test_the_index_of_candidates_changes_no_result(dest, source):
    """A large destination is searched through an index, and a small one whole."""
    large = archive.loads(archive.dumps(dest))
    for number in range(12):
        large.define(f"unrelated{number}", [])
    assert ts.link(dest, source).renamed == ts.link(large, source).renamed
    assert described(dest).items() <= described(large).items()


def test_field_names_in_define(ctx):
    point = ctx.define("P", [ctx.i8, ctx.i16, ctx.i32], field_names=["x", None, "z"])
    assert [it.name for it in point.fields] == ["x", None, "z"]
    before = described(ctx)
    for names, error in [
        (["x"], ts.InvalidTypeError),
        (["x", "x", None], ts.InvalidTypeError),
        ("xyz", TypeError),
        ([1, 2, 3], TypeError),
    ]:
        with pytest.raises(error):
            ctx.define("Q", point.body, field_names=names)
    with pytest.raises(ts.RedefinitionError, match="'x' is field 0, not 1"):
        ctx.define("P", point.body, field_names=[None, "x", None])
    assert described(ctx) == before
