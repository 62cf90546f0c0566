import doctest
from xml.etree import ElementTree

import pytest

import typestore as ts
from typestore.reports import picture


def height_and_texts(drawn):
    root = ElementTree.fromstring(drawn.svg)
    lowest = max(float(it.get("y", 0)) + float(it.get("height", 0)) for it in root[2:] or [{}])
    assert lowest <= int(root.get("height"))
    return int(root.get("height")), [it.text for it in root if it.text]


def test_a_picture_displays_itself(ctx, x86):
    with ts.StructBuilder(ctx, "<P>") as builder:
        builder.add(ctx.i8, "a&b")
        builder.add(ctx.f64)
    drawn = ts.draw_layout([builder.type, ctx.literal([ctx.i8]), ctx.identified("open")], x86)
    assert drawn._repr_svg_() == drawn.svg and drawn.is_complete and len(repr(drawn)) < 80
    titles = {"<P>: 16 bytes, aligned to 8", "{ i8 }: 1 byte, aligned to 1", "open: no layout"}
    assert {*titles, "a&b: i8", "1: double"} < set(height_and_texts(drawn)[1])
    assert ts.draw_layout([], x86).is_complete
    assert doctest.testmod(picture) == (0, 4)


def test_the_height_is_capped_and_the_picture_says_what_is_missing(ctx, x86):
    wide = ctx.literal([ctx.i8, ctx.array(ctx.i32, 3), ctx.array(ctx.i8, 99)] * 300)
    small = [ctx.literal([ctx.i64] * count) for count in range(9)]
    for cap in range(200, 500, 7):
        for structs in (wide, small):
            drawn = ts.draw_layout(structs, x86, max_height=cap)
            height, texts = height_and_texts(drawn)
            assert cap - 110 < height <= cap and not drawn.is_complete and "Not shown" in texts[-1]
    height, texts = height_and_texts(ts.draw_layout([wide, *small], x86))
    assert height <= 2000 and texts[-1].endswith(": the rest of this type and 9 more types")


def test_bad_arguments(ctx, x86):
    for structs, layout in ((8, x86), (["i8"], x86), ([], "e")):
        with pytest.raises(TypeError):
            ts.draw_layout(structs, layout)
    with pytest.raises(ts.LimitError, match="at least 200"):
        ts.draw_layout([], x86, max_height=199)
