import pytest

import typestore as ts
from tests.support import ROOT
from typestore import debuginfo
from typestore.debuginfo.layouts import nodes
from typestore.debuginfo.llvm.index import index_llvm

MODULE = """
%struct.Outer = type { i32 }
define void @f() { ret void ; !0 = !DICompositeType(name: "in a comment")
}
!named = !{!0}
!0 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "Outer", scope: !9, size: 128,
                               file: !12, elements: !1, templateParams: !{!13})
!1 = !{!2, !3, !4}
!2 = !DIDerivedType(tag: DW_TAG_member, name: "held", scope: !0, baseType: !5, size: 32)
!3 = !DISubprogram(name: "method", scope: !0, type: !404)
!4 = !DIDerivedType(tag: DW_TAG_member, name: "next", baseType: !7, size: 64, offset: 64)
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "Held", baseType: !600)
!600 = !DICompositeType(tag: DW_TAG_structure_type, size: 32, elements: !{!10})
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !8, size: 64)
!8 = !DICompositeType(tag: DW_TAG_structure_type, name: "Far", size: 32, elements: !{!10})
!9 = !DINamespace(name: "space", scope: null)
!10 = !DIDerivedType(tag: DW_TAG_member, name: "x", baseType: !14, size: 32)
!11 = !DIGlobalVariable(name: "DW_TAG_typedef", type: !DICompositeType(
    tag: DW_TAG_union_type, name: "In\\41", flags: DIFlagPublic | DIFlagFwdDecl))
!12 = !DIFile(filename: "a.cpp", directory: "")
!13 = !DITemplateTypeParameter(type: !8)
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15)
!15 = !DICompositeType(tag: DW_TAG_array_type, elements: !{!DISubrange(count: 4)})
"""


def test_the_composites_and_typedefs_are_listed():
    assert [(it.fields["tag"][7:], it.fields.get("name")) for it in index_llvm(MODULE)] == [
        ("class_type", "Outer"),
        ("typedef", "Held"),
        ("structure_type", None),
        ("structure_type", "Far"),
        ("union_type", "InA"),
        ("array_type", None),
    ]


def test_a_node_is_parsed_when_its_fields_are_used():
    outer, typedef, *_ = index_llvm(MODULE)
    held, method, _ = outer.fields["elements"].fields.values()
    assert held.fields["baseType"] is typedef and held.fields["scope"] is outer
    assert (outer.fields["elements"].kind, method.kind) == ("tuple", "DISubprogram")
    with pytest.raises(ts.ParseError, match="!404 is used, but never defined"):
        _ = method.fields


def test_it_agrees_with_the_whole_reader():
    def summary(composite):
        return [
            {name: value for name, value in it.fields.items() if isinstance(value, str | int)}
            for it in (composite, *nodes.elements(composite))
        ]

    text = (ROOT / "examples/server.ll").read_text()
    whole = debuginfo.parse_llvm(ts.Context(), text).composites
    listed = [it for it in index_llvm(text) if it.kind == "DICompositeType"]
    assert listed and list(map(summary, listed)) == list(map(summary, whole))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("!12 =", "!1 =", "already defined, on line 8"),
        ("!12 =", "!600 =", "already defined, on line 13"),
        ("baseType: !5,", "baseType: !55,", "!55 is used, but never defined"),
        ('name: "held"', 'name "held"', "expected ':'"),
        ("count: 4)})", "count: 4)}", "never closed"),
    ],
)
def test_faults(old, new, message):
    with pytest.raises(ts.ParseError, match=message):
        outer, *_ = index_llvm(MODULE.replace(old, new))
        _ = nodes.elements(outer)[0].fields
