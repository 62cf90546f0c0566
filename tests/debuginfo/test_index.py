import pytest

import typestore as ts
from tests.support import ROOT
from typestore import debuginfo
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


def test_the_entries():
    entries = index_llvm(MODULE).entries
    assert [(it.tag[7:], it.name, it.size_in_bits, it.is_declaration) for it in entries] == [
        ("class_type", "Outer", 128, False),
        ("typedef", "Held", 0, False),
        ("structure_type", "", 32, False),
        ("structure_type", "Far", 32, False),
        ("union_type", "InA", 0, True),
    ]
    assert [it.base for it in entries] == [None, entries[2], None, None, None]


def test_only_what_a_layout_needs_is_read():
    index = index_llvm(MODULE)
    (outer,) = index.read(ts.Context(), index.entries[:1])
    assert sorted(outer.fields) == ["elements", "name", "scope", "size", "tag"]
    assert outer.fields["scope"].name == "space"
    held, pointer = (member.fields["baseType"].fields["baseType"] for member in outer.elements)
    assert (pointer.name, pointer.size_in_bits, pointer.elements) == ("Far", 32, ())
    (member,) = held.elements
    array = member.fields["baseType"].fields["baseType"]
    assert array.elements[0].fields == {"count": 4}


def test_an_entry_keeps_its_members_behind_a_pointer_too():
    index = index_llvm(MODULE)
    outer, _, _, far, inline = index.read(ts.Context(), index.entries)
    assert outer.members[1].fields["baseType"].fields["baseType"] is far
    assert [it.name for it in far.members] == ["x"]
    assert inline.name == "InA"


def test_it_agrees_with_the_whole_reader():
    def summary(composite):
        members = [(it.name, it.offset_in_bits, it.size_in_bits) for it in composite.members]
        return composite.name, composite.size_in_bits, composite.is_declaration, members

    text = (ROOT / "examples/server.ll").read_text()
    whole = debuginfo.parse_llvm(ts.Context(), text).composites
    index = index_llvm(text)
    read = index.read(ts.Context(), [it for it in index.entries if it.tag != "DW_TAG_typedef"])
    assert read
    assert list(map(summary, read)) == [summary(it) for it in whole if "array" not in it.tag]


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
    ctx = ts.Context()
    with pytest.raises(ts.ParseError, match=message):
        index = index_llvm(MODULE.replace(old, new))
        index.read(ctx, index.entries)
    assert ctx.stats()["debug"] == 0
