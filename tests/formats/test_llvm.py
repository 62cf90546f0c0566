import codecs
import json
import re

import pytest
from hypothesis import given

import typestore as ts
from tests.support import DEEP, accepts, cases, examples, nested, observable, read, run, shared
from typestore import strategies
from typestore.formats import input_text, llvm


def bodies(module, **options):
    return {name: llvm.format_body(it, **options) for name, it in module.structs.items()}


@pytest.mark.parametrize("erase_on_reading", [True, False])
def test_every_recorded_text(erase_on_reading):
    for case in cases("llvm_syntax"):
        ctx = ts.Context()
        try:
            module = llvm.parse_module(ctx, case["defs"], opaque_pointers=erase_on_reading)
            parsed = module.parse_type(case["type"])
        except ts.ParseError:
            assert not case["ok"], case
            continue
        if not case["ok"]:
            # The one difference: here a struct with no body yet may be a parameter.
            assert case["error"] == "invalid type for function argument", case
            assert re.search(r"\(%\w\)", case["defs"] + case["type"]), case
            continue
        options = {"opaque_pointers": not erase_on_reading}
        named = {name: body for name, body in bodies(module, **options).items() if name[0] != "\0"}
        assert (llvm.format_type(parsed, **options), named) == (case["printed"], case["bodies"])


def test_every_real_module():
    for path in shared("real/*.ll"):
        recorded = json.loads(path.with_suffix(".json").read_bytes())
        module = llvm.parse_module(ts.Context(), path.read_bytes())
        assert (module.data_layout, module.triple) == (recorded["datalayout"], recorded["triple"])
        named = {k: v for k, v in bodies(module, opaque_pointers=True).items() if k[0] != "\0"}
        assert named == {name: it["body"] for name, it in recorded["structs"].items()}


def test_generated_types_go_through_llvm_as_and_llvm_dis(ctx):
    results = strategies.types(ctx).filter(
        lambda t: not isinstance(t, ts.FunctionType) and t not in (ctx.label, ctx.metadata)
    )
    # Inside a target type, LLVM's verifier lets any type stand.
    drawn = [ctx.target("holder", [t]) for t in examples(results | strategies.structs(ctx))]
    holders = [ctx.define(f"holder{at}", [t]) for at, t in enumerate(drawn)]
    uses = "".join(f"declare {holder} @f{at}()\n" for at, holder in enumerate(holders))
    bitcode = run("llvm-as-22", input=llvm.format_definitions(holders) + uses)
    printed = run("llvm-dis-22", input=bitcode)
    erased = ts.replace(holders, {
        t: ctx.pointer(address_space=t.address_space)
        for t in ts.walk(*holders)
        if isinstance(t, ts.PointerType)
    })  # fmt: skip
    back = llvm.parse_module(ts.Context(), printed)
    for holder in holders:
        theirs = back.structs[holder.name]
        line = f"{holder} = type {llvm.format_body(holder, opaque_pointers=True)}\n"
        assert line.encode() in printed
        assert ts.equivalent(erased[holder], theirs, names=False)


def test_damaged_definitions_are_refused_exactly_where_llvm_refuses_them():
    whole = '%a = type <{ i8, [2 x %"b c"], <vscale x 1 x ptr addrspace(1)> }>\n'
    whole += '%"b c" = type { i8 (...)* }'
    for cut in range(len(whole)):
        text = whole[:cut] + whole[cut + 1 :]
        try:
            is_read = bool(read(text))
        except ts.ParseError:
            is_read = False
        assert is_read == accepts("llvm-as-22", input=text), text


@given(strategies.types())
def test_what_is_written_is_read_back(t):
    copy = llvm.parse_type(read(llvm.format_definitions([t])), llvm.format_type(t))
    assert ts.equivalent(t, copy)


EVERY_ENTITY = r"""
source_filename = "%no = type { i8 }"
target datalayout = "e-p3(shared):32:32-A5"
module asm "%no = type {"
$c = comdat any ; %no = type { i8 }
@s = private unnamed_addr constant [18 x i8] c"%no = type { i8 };", align 1 %a = type { i8 }
@e = external thread_local(initialexec) addrspace(1) global %a, section "}", !note !0
%b = type
  { ptr addrspace("shared"), /* %no = type {} */ ptr addrspace("A") }
@g = weak_odr global <{ float, ptr }>
  <{ float -1.5e+00, ptr @g }>, comdat($c), align 4, no_sanitize_address #0
@n = global i64 -1 "key"="value"
@p = global ptr getelementptr inbounds inrange(0, 8) (i8, ptr @g, i64 1), code_model "large"
@q = global ptr dso_local_equivalent @d
@l = alias i8, getelementptr (i8, ptr @n, i64 1)
@i = ifunc void (), ptr @resolve
declare !note !0 noundef ptr @d(ptr, ...) nounwind memory(none) align 8 "k"="v" gc "shadow-stack"
define { i8, i8 } @f() #0 prefix { i8 } { i8 1 } personality ptr @d !note !{} {
  ; } %no = type { i8 }
  call void asm "}", ""()
  ret { i8, i8 } { i8 1, i8 2 }
} %"c" = type opaque
define ptr @resolve() { ret ptr null }
attributes #0 = { "}" }
!named = !{!0}
!0 = distinct !{!"%no = type {", !{!{!{}}}}
!1 = !DIFile(filename: ")", directory: "")
^0 = module: (path: "", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 0
uselistorder ptr @g, { 1, 0 }
"""


def test_everything_else_is_passed_over():
    run("llvm-as-22", input=EVERY_ENTITY)
    module = llvm.parse_module(ts.Context(), EVERY_ENTITY)
    assert bodies(module) == {
        "a": "{ i8 }",
        "b": "{ ptr addrspace(3), ptr addrspace(5) }",
        "c": "opaque",
    }
    assert (module.triple, repr(module)) == (None, "<LLVM module with 3 structs>")
    assert module.parse_type('ptr addrspace("shared")').address_space == 3


@pytest.mark.parametrize(
    "stray",
    [
        "hello",
        "z = type { i8 }",
        "%z type { i8 }",
        "%z = typ {}",
        "{ i8 }",
        "}",
        "7",
        '"',
        "/*",
        "é",
    ],
)
def test_stray_text_is_an_error_after_any_entity(stray):
    lines = EVERY_ENTITY.splitlines(keepends=True)
    starts = [at for at, line in enumerate(lines) if line[0] not in " }\n"]
    for at in (*starts, len(lines)):
        with pytest.raises(ts.ParseError):
            read("".join(lines[:at]) + stray + "\n")


def test_a_module_that_is_cut_anywhere_gives_an_error_or_a_part():
    outcomes = set()
    for end in range(len(EVERY_ENTITY)):
        try:
            outcomes.add("".join(read(EVERY_ENTITY[:end]).structs))
        except ts.ParseError:
            outcomes.add(None)
    assert outcomes == {None, "", "a", "ab", "abc"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "; é\r\n%a = type {\r\n\ti8, void }",
            "line 3, column 6: struct field 1 cannot be void: a field cannot be void, label, "
            "metadata, token or a function (use a pointer)\n i8, void }\n     ^",
        ),
        (
            '%"型\x1b" = type { %b }',
            'column 16: %b is used, but never defined\n%"型\\x1b" = type { %b }\n' + " " * 19 + "^",
        ),
        ("%a = type {}\r%a = type {}", "line 2, column 1: %a is already defined, on line 1"),
        (
            "%a = type { i8\n\n",
            "line 1, column 15: expected '}' or ',' after a field, found the end",
        ),
        (
            "%a = type {%b}\n%b = type {%a}",
            "line 2, column 1: %b holds itself by value (%b → %a → %b)",
        ),
        ("define void @f() {\n ret void", "line 1, column 18: this '{' is never closed"),
        (
            'define void @f() {\n "',
            "line 2, column 2: expected '}', found a string that is never closed",
        ),
        ("%a = type {} /* **/", "found a comment that is never closed"),
        (
            "%a = type {" + " " * 500 + "?" + " " * 500,
            "\n..." + " " * 60 + "?" + " " * 59 + "...\n",
        ),
        ("%v = type void", "void cannot be given a name"),
        ('%"\ud800" = type {}', "stands for no byte"),
        ('target os = "x"', "'datalayout' or 'triple'"),
        (b"BC\xc0\xde5\x14", "llvm-dis"),
        (b"\xde\xc0\x17\x0b\0\0", "llvm-dis"),
        (b"ML\xefR\r", "mlir-opt"),
        (
            "\n%a = type {}".encode("utf-16")[:-1],
            "line 2, column 12: the text is UTF-16, but damaged",
        ),
    ],
)
def test_an_error_gives_the_place_and_the_cause(text, message):
    with pytest.raises(ts.ParseError) as caught:
        read(text)
    assert message in str(caught.value)
    assert str(caught.value).startswith(f"line {caught.value.line}, column {caught.value.column}: ")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-be", "utf-16-le", "utf-32-be"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    text = (EVERY_ENTITY + '%"größe" = type {} ; end').replace("\n", newline)
    data = codecs.BOM_UTF16_BE * (encoding == "utf-16-be") + text.encode(encoding)
    assert list(read(data).structs) == ["a", "b", "c", "größe"]


@pytest.mark.parametrize(
    "ending",
    [
        "oops",
        "%defined = type { i16 }",
        "%marked = type {}",
        "%x = type { %gone }",
        "%x = type { %x }",
    ],
)
def test_a_failed_read_changes_nothing(ending):
    ctx = read("%declared = type opaque\n%defined = type { i8 }")
    ctx.opaque("marked")
    before = observable(ctx), ctx.stats()
    with pytest.raises(ts.ParseError):
        llvm.parse_module(ctx, "%declared = type { %new }\n%new = type { { %new* } }\n" + ending)
    assert (observable(ctx), ctx.stats()) == before


def test_reading_meets_what_the_context_has():
    ctx = read("%a = type opaque\n%b = type { %a }")
    with pytest.raises(ts.ParseError, match="holds itself"):
        llvm.parse_module(ctx, "%b = type opaque\n%a = type { %b }")
    module = llvm.parse_module(ctx, "%b = type opaque\n%a = type { i8 }\n%p = type ptr")
    assert bodies(module) == {"b": "{ %a }", "a": "{ i8 }"}
    assert module.parse_type("%p*") is ctx.ptr
    with pytest.raises(ts.ParseError, match="the context has no struct %p"):
        llvm.parse_type(ctx, "%p")
    for arguments in ((ctx, None), (None, "i8")):
        with pytest.raises(TypeError):
            llvm.parse_type(*arguments)


@pytest.mark.parametrize(("before", "after"), [("{ ", " }"), ("[1 x ", "]"), ("", "*")])
@pytest.mark.no_cover
def test_the_limit_of_nesting(ctx, before, after):
    text = before * DEEP + "i8" + after * DEEP
    assert llvm.format_type(llvm.parse_type(ctx, text)) == text
    with pytest.raises(ts.LimitError, match="100,000 levels"):
        llvm.parse_type(ctx, before + text + after)


def test_other_limits(ctx, monkeypatch):
    for text in ("%a = type " + "{" * 50_000_000, "@a = global " + "{" * 50_000_000):
        with pytest.raises(ts.LimitError, match="100,000 levels"):
            llvm.parse_module(ctx, text)
    for text in ("i" + "9" * 5_000_000, f"[{'9' * 5_000_000} x i8]"):
        with pytest.raises(ts.ParseError, match="must be from") as caught:
            llvm.parse_type(ctx, text)
        assert len(str(caught.value)) < 400
    assert llvm.parse_type(ctx, "i" + "0" * 5_000_000 + "8") is ctx.i8
    assert input_text.MAX_INPUT_LENGTH == 2**30
    monkeypatch.setattr(input_text, "MAX_INPUT_LENGTH", 3)
    with pytest.raises(ts.LimitError, match="1 GiB"):
        llvm.parse_type(ctx, "i8  ")


def test_what_the_writer_refuses(ctx):
    itself, later = ctx.identified("itself"), ctx.identified("later")
    itself.set_body([later])
    assert llvm.format_body(itself) == "{ %later }"
    later.set_body([itself])
    for write in (llvm.format_body, lambda it: llvm.format_definitions([ctx.pointer(it)])):
        with pytest.raises(ts.UnsupportedTypeError, match="holds itself"):
            write(itself)
    with pytest.raises(ts.UnsupportedTypeError, match=r'field 1 → %"a\\00" has a NUL'):
        llvm.format_type(ctx.literal([ctx.i8, ctx.identified("a\0")]))
    with pytest.raises(ts.LimitError):
        llvm.format_definitions([ctx.define("big", [nested(ctx.i8, 50, width=2)])])
    assert llvm.format_type(ctx.i32, max_length=3) == "i32"
    with pytest.raises(ts.LimitError):
        llvm.format_type(ctx.i32, max_length=2)


def test_a_parameter_is_defined_before_the_function_that_takes_it():
    ctx = read("%user = type { void (%value)* }\n%value = type { %user* }")
    for root in ctx.structs.values():
        run("llvm-as-22", input=llvm.format_definitions([root]))
