import re
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.graph.graphs import label_with, tangles, unfold_alike
from tests.support import described, interpreted, observable, read, shared
from typestore import strategies
from typestore.formats import archive, llvm
from typestore.graph import linking

CONTEXTS = tangles() | tangles(self_holding=True) | strategies.contexts()


def stem(name):
    return "\0" if name[0] == "\0" else re.sub(r"(\.\d+)+$", "", name)


@given(CONTEXTS)
def test_linking_into_an_empty_context_makes_an_exact_copy(source):
    dest = ts.Context()
    assert not ts.link(dest, source, on_conflict="error").renamed
    assert described(dest) == described(source)
    assert archive.dumps(dest) == archive.dumps(source)


@given(CONTEXTS, CONTEXTS, strategies.data_layouts())
def test_linking_keeps_every_layout_and_is_idempotent(dest, source, layout):
    old, unchanged = observable(dest), archive.dumps(source)
    was_sound = not ts.verify(dest) and not ts.verify(source)
    result = ts.link(dest, source)
    for t, twin in result.items():
        assert twin.context is dest
        if t.is_sized:
            assert layout.alloc_size(twin, vscale=1) == layout.alloc_size(t, vscale=1)
            if isinstance(t, ts.StructType):
                assert layout.struct_layout(twin, vscale=1) == layout.struct_layout(t, vscale=1)
    for name, (state, packed, body, _) in old.items():
        if state is not ts.StructState.DECLARED:
            assert observable(dest)[name][:3] == (state, packed, body)
    twins = {name: result[struct].name for name, struct in source.structs.items()}
    assert result.renamed == {name: twin for name, twin in twins.items() if name != twin}
    assert all(stem(name) == stem(twin) for name, twin in twins.items())
    assert not (was_sound and ts.verify(dest))
    linked = list(dest.structs), dest.stats()
    assert not ts.link(dest, source).completed
    assert (list(dest.structs), dest.stats()) == linked
    assert archive.dumps(source) == unchanged


@given(tangles(bodiless=False), tangles(bodiless=False), st.sampled_from(["rename", "error"]))
def test_structs_merge_exactly_by_the_rule(dest, source, on_conflict):
    old, before = dict(dest.structs), observable(dest)
    expected = {}
    for name, struct in source.structs.items():
        alike = [it for it in old if unfold_alike(old[it], struct, label_with(stem))]
        expected[name] = (
            name if name in alike or not (alike or name in old) else min(alike, default=None)
        )
    if on_conflict == "error" and None in expected.values():
        with pytest.raises(ts.LinkError):
            ts.link(dest, source, on_conflict="error")
        assert observable(dest) == before
        return
    result = ts.link(dest, source, on_conflict=on_conflict)
    for name, struct in source.structs.items():
        twin = result[struct].name
        assert twin == expected[name] if expected[name] else twin not in (*old, *expected.values())


@given(st.lists(CONTEXTS, min_size=2, max_size=4))
def test_the_index_hides_no_struct_that_would_match(sources):
    indexed, plain = ts.Context(), ts.Context()
    matching, copying = interpreted("graph/matching.py"), interpreted("graph/copying.py")
    matching.index_of = lambda context: SimpleNamespace(
        has_stem=lambda stem: True,
        candidates_for=lambda *_: [it for it in context.structs.values() if not it.is_opaque],
    )
    for source in sources:
        ts.link(indexed, source)
        with mock.patch.multiple(linking, Matching=matching.Matching, copy=copying.copy):
            ts.link(plain, source)
        assert described(indexed) == described(plain)


def test_the_two_c_files():
    dest, source = (read(path.read_bytes()) for path in shared("real/link/files.?.ll"))
    result = ts.link(dest, source)
    assert result.completed == ("struct.hidden",) and dest.structs["struct.hidden"].is_sized
    assert result.renamed == {"struct.state": "struct.state.1"}
    assert set(result.merged) == {"struct.stat", "struct.timespec"}
    assert {"struct.extent", "struct.point"} <= set(dest.structs)
    assert repr(result) == "<LinkResult: 2 merged, 1 completed, 1 renamed>"


def test_two_cycles_that_differ_in_one_field_stay_wholly_apart():
    text = "%a = type {{ %b* }}\n%b = type {{ %c* }}\n%c = type {{ %a*, {} }}"
    dest = read(text.format("i8"))
    assert ts.link(dest, read(text.format("i16"))).renamed == {"a": "a.1", "b": "b.1", "c": "c.1"}
    assert llvm.format_body(dest.structs["c.1"]) == "{ %a.1*, i16 }"


@pytest.mark.parametrize(
    ("dest", "source", "renamed"),
    [
        ("%a.10 = type {} %a.9 = type {} %a = type {i8}", "%a.3 = type {}", {"a.3": "a.9"}),
        ("%a = type {} %a.1 = type {}", "%a.1 = type {}", {}),
        ("%a = type {}", "%a = type {i8} %a.1 = type {i16}", {"a": "a.2"}),
        ("%a = type {}", "%a.1 = type opaque %a.x = type {}", {}),
        ("%a = type opaque %a.1 = type {}", "%a = type {}", {}),
        ("%a = type {i8} %b = type {%a*}", "%a = type opaque %b = type {%a*}", {}),
        ("%a = type opaque %b = type {%a*}", "%a = type {%b*} %b = type {%a*}", {}),
        (
            "%0 = type {} %1 = type {i8}",
            "%0 = type {i8} %1 = type {i16}",
            {"\x000": "\x001", "\x001": "\x002"},
        ),
        ("%h = type opaque %a = type {%h}", "%a = type opaque %h = type {%a}", {"h": "h.1"}),
    ],
)
def test_which_name_a_struct_gets(dest, source, renamed):
    merged = read(dest)
    assert ts.link(merged, read(source)).renamed == renamed
    assert ts.verify(merged) == []


def test_a_second_link_adds_nothing_though_it_prefers_a_new_sibling():
    dest, source = read("%a = type {i1}"), read("%a = type {i8} %a.1 = type {i8} %b = type {%a*}")
    source.array(source.structs["a"], 3)
    assert ts.link(dest, source).renamed == {"a": "a.2"}
    linked = archive.dumps(dest)
    assert ts.link(dest, source).renamed == {"a": "a.1"}
    assert archive.dumps(dest) == linked


@pytest.mark.parametrize(
    ("dest", "source", "reason"),
    [
        ("%a = type {i8}", "%a = type {i16}", "it is { i8 } in the destination, and { i16 } in"),
        ("%a = type {%b} %b = type {}", "%a = type {%b} %b = type {i8}", "differ further in"),
        ("%a = type opaque %b = type {%a}", "%a = type {%b} %b = type opaque", "would hold itself"),
        ("", "%new = type {} %marked = type {}", "marked opaque in the destination"),
    ],
)
def test_a_conflict_can_be_an_error(dest, source, reason):
    dest = read(dest)
    dest.opaque("marked")
    before = archive.dumps(dest)
    with pytest.raises(ts.LinkError, match=re.escape(reason)):
        ts.link(dest, read(source), on_conflict="error")
    assert archive.dumps(dest) == before


def test_field_names_are_filled_in(ctx):
    source = ts.Context()
    for context, names in ((ctx, ["x", None]), (source, ["u", "v"])):
        with ts.StructBuilder(context, "p") as builder:
            for name in names:
                builder.add(context.i8, name)
    assert [field.name for field in ts.link(ctx, source)[builder.type].fields] == ["x", "v"]


def test_arguments(ctx):
    struct = ctx.define("s", [])
    assert ts.link(ctx, ctx)[struct] is struct
    assert len(ts.link(ctx, ctx)) == sum(ctx.stats().values())
    with pytest.raises(ValueError, match="'rename' or 'error'"):
        ts.link(ctx, ts.Context(), on_conflict="merge")
    with pytest.raises(TypeError, match="the source must be a Context"):
        ts.link(ctx, "s")
