"""LLVM and MLIR accept whatever the writers give, at the edge of every field."""

import re
from contextlib import suppress

import pytest

import typestore as ts
from tests.support import llvm_prefix, run
from typestore import debuginfo as di
from typestore.debuginfo.fields import KINDS
from typestore.debuginfo.keywords import KEYWORDS

NUMBERS = [
    sign * 2**bits + step for bits in (0, 8, 16, 32, 63, 64) for sign in (1, -1) for step in (0, -1)
]
WORDS = [*map(str, [*NUMBERS, 2, 3, 4, 8, 19]), "DW_TAG_struct", "DW_ATE_int", "DIFlagPacked", "x"]


def plain_fields(ctx):
    """For each kind, the fields of a node that LLVM accepts."""
    file = di.node(ctx, "DIFile", filename="a", directory="")
    base = di.basic_type(ctx, "int", 32, "DW_ATE_signed")
    return {
        "DIFile": {"filename": "a", "directory": ""},
        "DICompileUnit": {"language": "DW_LANG_C", "file": file},
        "DIDerivedType": {"tag": "DW_TAG_pointer_type", "baseType": base},
        "DICompositeType": {"tag": "DW_TAG_structure_type", "baseType": base, "elements": []},
        "DIEnumerator": {"name": "a", "value": -1},
        "DITemplateValueParameter": {"value": 1},
    }


def attempts(ctx):
    """Each field of each kind with each value that could be mistaken for a good one."""
    plain = plain_fields(ctx)
    nodes = [di.node(ctx, kind, **plain.get(kind, {})) for kind in KINDS]
    values = [*NUMBERS, *WORDS, *nodes, [], [None], *([it] for it in nodes)]
    for kind, names in KINDS.items():
        for name in " ".join(names).split():
            for value in [*values, *KEYWORDS.get(name, ())]:
                yield kind, {**plain.get(kind, {}), name: value}


def test_a_node_that_can_be_made_and_written_is_accepted_by_llvm_and_mlir(ctx):
    made = []
    for kind, fields in attempts(ctx):
        with suppress(TypeError, ts.InvalidTypeError, ts.UnsupportedTypeError):
            node = di.node(ctx, kind, **fields)
            di.format_llvm([node])
            made.append(node)
    assert len(made) > 1000
    # The constructors accept a definition with no unit, which LLVM does not.
    made = [it for it in made if not (it.kind == "DISubprogram" and it.is_distinct)]
    run("llvm-as-22", input=di.format_llvm(made))
    named = [it for it in made if it.fields.get("language") not in ("0", "255", "256", "65535")]
    run("mlir-opt-22", input=di.format_mlir(named))


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("DIDerivedType", {"line": 2**32}, "'line' .* from 0 to 4294967295"),
        ("DIDerivedType", {"tag": "DW_TAG_pointer"}, "such as 'DW_TAG_pointer_type'"),
        ("DIDerivedType", {"tag": "DW_TAG_member", "dwarfAddressSpace": 1}, "only a pointer"),
        ("DISubrange", {"count": 1, "upperBound": 2}, "not both"),
        ("DIFile", {"checksumkind": "CSK_MD5", "checksum": "0g" * 16}, "hex digits"),
        ("DISubroutineType", {"flags": "DIFlagLValueReference|DIFlagRValueReference"}, "both"),
    ],
)
def test_a_refusal_says_what_is_wrong(ctx, kind, fields, message):
    with pytest.raises(ts.InvalidTypeError, match=message):
        di.node(ctx, kind, **{**plain_fields(ctx).get(kind, {}), **fields})


def test_the_keywords_have_llvms_numbers():
    folder = llvm_prefix() / "include/llvm"
    text = (folder / "BinaryFormat/Dwarf.def").read_text()
    for field, group in {"tag": "TAG", "encoding": "ATE", "language": "LANG", "cc": "CC"}.items():
        found = re.findall(rf"(?m)^HANDLE_DW_{group}\((\w+),\s*(\w+)", text)
        assert KEYWORDS[field] == {f"DW_{group}_{name}": int(it, 0) for it, name in found}
    flags = KEYWORDS["flags"].items()
    text = "".join(
        f"!n{at} = !{{!{at}}} !{at} = distinct !DIBasicType(flags: {number})\n"
        for at, (_, number) in enumerate(flags)
    )
    text += '!llvm.module.flags = !{!99} !99 = !{i32 2, !"Debug Info Version", i32 3}'
    printed = run("opt-22", "-S", input=text).decode()
    assert re.findall(r"flags: ([^)]*)", printed) == [name for name, _ in flags]


NUMERIC = """
!0 = distinct !DICompileUnit(language: 12, file: !1, emissionKind: 2, nameTableKind: 1)
!1 = !DIFile(filename: "a", directory: "")
!2 = !DIBasicType(tag: 36, name: "int", size: 32, encoding: 5)
!3 = !DICompositeType(tag: 1, baseType: !2, rank: 2, flags: 67 | DIFlagFwdDecl)
!4 = !DISubroutineType(cc: 3, types: !{!2})
!5 = distinct !DISubprogram(type: !4, spFlags: 24, unit: !0)
!6 = !DIStringType(tag: 0, stringLength: !DIExpression(), encoding: 0)
"""


def test_numbers_in_the_place_of_keywords_become_mlirs_words(ctx):
    text = di.format_mlir(di.parse_llvm(ctx, NUMERIC).nodes)
    printed = run("mlir-opt-22", input=text).decode()
    for words in (
        *("DW_LANG_C99", "LineTablesOnly", "GNU", "DW_TAG_base_type", "DW_ATE_signed"),
        *("DW_TAG_array_type", "FwdDecl|Artificial", "DW_CC_nocall", "Definition|Optimized"),
    ):
        assert words in printed


def test_an_mlir_definition_with_no_id_is_written_as_distinct(ctx):
    text = """
        #unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C,
            file = <"a" in "">, isOptimized = false, emissionKind = Full>
        #f = #llvm.di_subprogram<compileUnit = #unit, name = "f", subprogramFlags = Definition>
    """
    run("mlir-opt-22", input=text)
    run("llvm-as-22", input=di.format_llvm(di.parse_mlir(ctx, text).nodes))


def test_a_number_that_only_mlir_can_hold_is_not_written(ctx):
    text = "#a = #llvm.di_composite_type<tag = DW_TAG_class_type, alignInBits = 4294967296>"
    with pytest.raises(ts.UnsupportedTypeError, match="its align is 4294967296"):
        di.format_llvm(di.parse_mlir(ctx, text).nodes)
