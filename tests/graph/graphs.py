"""Small cyclic graphs over few labels, so that near misses and true matches are both common."""

from hypothesis import strategies as st

import typestore as ts

NAMES = ["a", "a.1", "a.2", "b", "b.1", "\x000", "\x001"]


@st.composite
def tangles(draw, *, bodiless=True, self_holding=False):
    ctx = ts.Context()
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True))
    structs = [ctx.identified(name) for name in names]
    for at, struct in enumerate(structs):
        form = draw(st.sampled_from(["defined"] * 4 + ["declared", "opaque"] * bodiless))
        held = structs if self_holding else structs[:at]
        fields = [ctx.i8, *map(ctx.pointer, structs), *held, *(ctx.array(it, 2) for it in held[:1])]
        if form == "defined":
            struct.set_body(draw(st.lists(st.sampled_from(fields), min_size=1, max_size=2)))
        elif form == "opaque":
            struct.mark_opaque()
    return ctx


def unfold_alike(left, right, label, assumed=frozenset()):
    """The definition itself: no walk finds a difference. A pair that comes round again agrees."""
    if (left, right) in assumed:
        return True
    if label(left) != label(right) or len(left.children) != len(right.children):
        return False
    pairs = zip(left.children, right.children, strict=True)
    return all(unfold_alike(a, b, label, assumed | {(left, right)}) for a, b in pairs)


def label_with(rename):
    """Labels a type by its public attributes, and a struct with a body by `rename` of its name."""

    def label(t):
        if isinstance(t, ts.StructType):
            name = t.name if t.is_opaque or t.is_literal else rename(t.name)
            return t.is_literal, t.is_opaque, t.is_packed, name
        attributes = ("count", "address_space", "is_variadic", "name", "int_params")
        is_scalable = isinstance(t, ts.VectorType) and t.is_scalable
        text = "" if t.children else str(t)
        return type(t), text, is_scalable, [getattr(t, it, None) for it in attributes]

    return label
