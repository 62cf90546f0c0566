import json
from pathlib import Path

import pytest
from hypothesis import strategies as st

import typestore as ts
from tests.support import cases, examples, llvm_prefix, run, type_of
from typestore import strategies
from typestore.formats import llvm


def figures(layout, t):
    if not t.is_sized:
        with pytest.raises(ts.UnsizedTypeError):
            layout.abi_align(t)
        return []
    sizes = [
        size(t, vscale=1) for size in (layout.size_in_bits, layout.store_size, layout.alloc_size)
    ]
    offsets = layout.struct_layout(t, vscale=1).offsets if isinstance(t, ts.StructType) else ()
    return [t.is_scalable, *sizes, layout.abi_align(t), layout.preferred_align(t), *offsets]


def is_valid(text):
    try:
        return str(ts.DataLayout(text)) == text
    except ts.ParseError:
        return False


def test_every_recorded_layout():
    keys = ("scalable", "size_bits", "store_size", "alloc_size", "abi_align", "pref_align")
    for case in cases("layout"):
        expected = [*(case[key] for key in keys), *case.get("offsets", ())] if case["sized"] else []
        assert figures(ts.DataLayout(case["datalayout"]), type_of(case)) == expected, case


def test_every_recorded_layout_string():
    for case in cases("datalayout_strings"):
        assert is_valid(case["text"]) is case["ok"], case


def test_every_recorded_gep():
    for case in cases("gep"):
        layout, source = ts.DataLayout(case["datalayout"]), type_of(case)
        if case["ok"]:
            assert layout.offset_of(source, case["indices"]) == case["offset"], case
            assert str(ts.indexed_type(source, case["indices"])) == case["result"], case
        else:
            error = ts.UnsizedTypeError if "sized" in case["error"] else ts.InvalidIndexError
            with pytest.raises(error):
                layout.offset_of(source, case["indices"])


@pytest.fixture(scope="module")
def ask_llvm(tmp_path_factory):
    prefix = llvm_prefix()
    program, library = tmp_path_factory.mktemp("oracle") / "oracle", prefix / "lib"
    flags = ["-std=c++17", "-fno-rtti", "-w", f"-I{prefix}/include", f"-L{library}"]
    source = Path(__file__).with_name("oracle.cpp")
    run("c++", *flags, source, f"-Wl,-rpath,{library}", "-lLLVM", "-o", program)

    def ask(questions):
        text = "".join(f"{layout}\0{module}\0" for layout, module in questions)
        return run(program, input=text).decode().splitlines()

    return ask


def module_for(t):
    return f"{llvm.format_definitions([t])}declare {t} @f()"


def test_generated_types_on_generated_layouts(ask_llvm):
    values = (strategies.types() | strategies.structs()).filter(
        lambda t: not isinstance(t, ts.FunctionType) and str(t) not in ("label", "metadata")
    )
    drawn = examples(st.tuples(strategies.data_layouts(), values))
    answers = ask_llvm((layout, module_for(t)) for layout, t in drawn)
    assert sum(map(bool, answers)) > len(drawn) / 3
    for (layout, t), answer in zip(drawn, answers, strict=True):
        assert figures(layout, t) == [int(it) for it in answer.split()], (layout, module_for(t))


def target_type_cases():
    lines = Path(__file__).with_name("target_types.jsonl").read_text().splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


def test_every_recorded_target_type(ctx):
    for layout, text, expected in target_type_cases():
        assert figures(ts.DataLayout(layout), llvm.parse_type(ctx, text)) == expected, text


def test_the_recorded_target_types_are_llvms(ask_llvm):
    recorded = target_type_cases()
    answers = ask_llvm((layout, f"declare {text} @f()") for layout, text, _ in recorded)
    assert [list(map(int, it.split())) for it in answers] == [it[2] for it in recorded]


def test_enormous_vectors(ask_llvm, ctx):
    counts = [2**power + more for power in (26, 29, 31) for more in (0, 1, 2, 8, 16)] + [2**32 - 1]
    vectors = [ctx.vector(it, count) for it in (ctx.i1, ctx.i8, ctx.i64) for count in counts]
    types = [*vectors, *(ctx.literal([ctx.i8, it, ctx.i8]) for it in vectors)]
    for t, answer in zip(types, ask_llvm(("", module_for(t)) for t in types), strict=True):
        assert figures(ts.DataLayout(""), t) == [int(it) for it in answer.split()], t


def test_generated_layout_strings(ask_llvm):
    pieces = [
        *"ifvpaeEnSFAGPmsu:::-()x ",
        "0",
        "8",
        "16",
        "32",
        "64",
        "24",
        "ni",
        "(a)",
        "(A)",
        "p1",
    ]
    tails = st.sampled_from(["", ":8", ":32:32", ":64:64:64:32"])
    drawn = examples(
        st.lists(st.tuples(st.lists(st.sampled_from(pieces), max_size=3), tails), min_size=8)
    )
    texts = ["".join(head) + tail for some in drawn for head, tail in some]
    texts += ["p1(a):8:8-p2(a):8:8", "p1(a)(b):8:8", "p(a)1:8:8", "a00:8", "puu1:8:8"]
    for text, answer in zip(texts, ask_llvm((it, "declare i8 @f()") for it in texts), strict=True):
        assert is_valid(text) == (answer != "invalid"), text
