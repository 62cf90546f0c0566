"""Whole MLIR files: how they are recognized, their targets, and their parts."""

import re

import pytest

import typestore as ts
from tests.support import run
from typestore import debuginfo
from typestore.formats import llvm, mlir
from typestore.formats.loading import load
from typestore.formats.mlir.target import find_target

BODY = "(i32, i64, i8, ptr, i8, f16, i8, ptr<1>, i8, i16, f64)"
GLOBAL = f'llvm.mlir.global external @g() : !llvm.struct<"s", {BODY}>'
SEPARATOR = "\n// -----\n"
ALIASES = """
#wide = dense<[64, 128]> : vector<2xi64>
#other = #wide
!far = !llvm.ptr<1>
#entry = #dlti.dl_entry<!far, dense<16> : vector<4xi64>>
#big = "big"
"""
SPECIFICATIONS = [
    "",
    "index = 64 : i32",
    "#dlti.dl_entry<index, 32 : i64>",
    '"dlti.stack_alignment" = 0 : i64, "dlti.alloca_memory_space" = 0 : ui64',
    '"dlti.stack_alignment" = 128 : i64',
    '"dlti.global_memory_space" = 1 : ui64, "dlti.program_memory_space" = 2 : ui64',
    '"dlti.endianness" = "little"',
    '"dlti.endianness" = #big, index = 32 : i32',
    '"dlti.mangling_mode" = "e"',
    '"dlti.legal_int_widths" = array<i32: 8, 16>',
    '"dlti.function_pointer_alignment" = '
    "#dlti.function_pointer_alignment<32, function_dependent = true>",
    "i16 = #other, #entry",
    "f16 = dense<64> : vector<2xi64>, i64 = dense<0x80> : vector<1xi64>",
    'i16 = dense<"0x40000000000000008000000000000000"> : vector<2xi64>',
    "!llvm.ptr<1> = dense<[32, 32, 64]> : vector<3xi64>",
    "!llvm<ptr> = dense<[16, 16, 32, 16]> : vector<4xi64>",
]


def figures(ctx, data_layout, triple):
    layout = ts.DataLayout(data_layout) if data_layout else ts.DataLayout.for_target(triple)
    return layout.struct_layout(ctx.structs["s"]).offsets, "E" in str(layout)


def test_a_specification_gives_the_layout_that_mlir_translate_and_opt_give():
    attributes = [f"dlti.dl_spec = #dlti.dl_spec<{it}>" for it in SPECIFICATIONS]
    attributes += [
        "any.name = #dlti<dl_spec<i16 = #wide>>",
        'llvm.data_layout = "", dlti.dl_spec = #dlti.dl_spec<i16 = #wide>',
        'llvm.target = #llvm.target<triple = "i686-linux-gnu", chip = "i686">',
    ]
    triple = 'llvm.target_triple = "x86_64-linux-gnu"'
    texts = [f"{ALIASES}module attributes {{{it}, {triple}}} {{ {GLOBAL} }}" for it in attributes]
    options = ["--mlir-to-llvmir", "--split-input-file"]
    translated = run("mlir-translate-22", *options, input=SEPARATOR.join(texts)).decode()
    for text, module in zip(texts, translated.split("; ModuleID")[1:], strict=True):
        theirs, ours = ts.Context(), load(text.encode())
        target = llvm.parse_module(theirs, run("opt-22", "-S", input=";" + module))
        expected = figures(theirs, target.data_layout, target.triple)
        assert figures(ours.context, *ours.target()) == expected, text


@pytest.mark.parametrize(
    "header",
    [
        'module attributes {llvm.target = #llvm.target<triple = "i686-linux-gnu", chip = "i686">}',
        '#t = #llvm.target<chip = "i686", triple = "i686-linux-gnu", features = <["+sse"]>>\n'
        'module attributes {llvm.target_triple = "", llvm.target = #t}',
    ],
)
def test_llvm_target_gives_the_triple(header):
    text = f'{header} {{ {GLOBAL} }} loc(callsite("f"("a":1:2) at "g"("b":3:4)))'
    options = ["--llvm-target-to-data-layout", "--mlir-print-op-generic", "--mlir-print-debuginfo"]
    ours, theirs = load(text.encode()), load(run("mlir-opt-22", *options, input=text))
    assert ours.target().triple == theirs.target().triple == "i686-linux-gnu"
    assert figures(ours.context, None, ours.target().triple) == figures(
        theirs.context, theirs.target().data_layout, None
    )


def test_an_unknown_triple_gets_no_defaults():
    text = 'module attributes {dlti.dl_spec = #dlti.dl_spec<%s>, llvm.target_triple = "vax"} {}'
    with pytest.raises(ts.UnsupportedTypeError, match="'vax' is not known"):
        find_target(text % "i16 = dense<32> : vector<2xi64>")
    assert find_target(text % "index = 32 : i32") == (None, "vax")


MLIR_STARTS = [
    '%a, %b = "a.b"() : () -> (i8, i8)',
    '%a:2, %b = "a.b"() : () -> (i8, i8, i8)',
    '%a : 2 // c\n , // d\n %b = // e\n "plain" () : () -> (i8, i8, i8)',
    '"a.b-c"() : () -> ()',
    "%a = unrealized_conversion_cast to i8",
    "%0, %1 = builtin.unrealized_conversion_cast to i8, i8",
    "%a = spirv.Constant 1 : i32",
    "%type = arith.constant 1 : i32",
    "spirv.module Logical GLSL450 {}",
    "!a // c\n = i8",
    "!DIx = tuple<>",
    "#a // c\n = 1",
    "{-# #-}",
]
LLVM_STARTS = [
    "%a.b = type {}",
    "%0 = type opaque",
    "!0 = ; c\n !{}",
    "!0 = /* c */ distinct !{}",
    '!0 = !DIFile (filename: "", directory: "")',
    "!0 = !GenericDINode(tag: 5)",
    'module ; c\n asm ""',
]


def test_each_way_to_start_is_recognized():
    texts = [f"{start}\n{GLOBAL}" for start in MLIR_STARTS]
    options = ["--allow-unregistered-dialect", "--split-input-file"]
    run("mlir-opt-22", *options, input=SEPARATOR.join(texts))
    for text in texts:
        assert list(load(text.encode()).context.structs) == ["s"], text
    for start in LLVM_STARTS:
        run("llvm-as-22", input=start)
        assert load(start.encode()).format == "llvm", start


@pytest.mark.parametrize("text", ["%a = tpye { i8 }", "%a, %b = type {}", "Notes.txt", "// C\nint"])
def test_a_text_that_is_neither_is_refused(text):
    with pytest.raises(ts.ParseError):
        load(text.encode())


def test_any_other_operation_makes_a_module_one_of_several():
    module = 'module attributes {llvm.data_layout = "p:16:16"} {}'
    for start in MLIR_STARTS[:9]:
        assert find_target(f"{start}\n{module}").data_layout is None, start


STRUCT = 'llvm.func @{}(!llvm.struct<"s", {}>)'
RECURSIVE = "#{0} = #llvm.di_composite_type<recId = distinct[0]<>, tag = DW_TAG_{0}_type>"


@pytest.mark.parametrize(
    ("parse", "first", "second"),
    [
        (mlir.parse_module, "!a = i8", "!a = i16"),
        (mlir.parse_module, STRUCT.format("f", "(i8)"), STRUCT.format("g", "(i16)")),
        (mlir.parse_module, STRUCT.format("f", "(i8)"), STRUCT.format("g", "opaque")),
        (mlir.parse_module, STRUCT.format("f", "opaque"), STRUCT.format("g", "(i8)")),
        (debuginfo.parse_mlir, *['#f = #llvm.di_file<"a" in "b">'] * 2),
        (debuginfo.parse_mlir, RECURSIVE.format("class"), RECURSIVE.format("union")),
    ],
)
def test_a_conflict_between_parts_names_the_separator(ctx, parse, first, second):
    run("mlir-opt-22", "--split-input-file", input=first + SEPARATOR + second)
    with pytest.raises(ts.ParseError, match=re.escape("'// -----'")):
        parse(ctx, first + SEPARATOR + second)
    with pytest.raises(ts.ParseError) as within_one_part:
        parse(ctx, f"{SEPARATOR}{first}\n{second}{SEPARATOR}")
    assert "-----" not in within_one_part.value.message
