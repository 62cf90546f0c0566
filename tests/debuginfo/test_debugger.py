"""What gdb prints for a value, given our debug type for it."""

import pytest

import typestore as ts
from tests.support import run
from typestore import debuginfo as di
from typestore.formats import llvm


@pytest.fixture
def gdb(tmp_path):
    def printed(constant, composite, triple="x86_64-linux-gnu"):
        ctx = composite.context
        file = di.node(ctx, "DIFile", filename="a.c", directory="")
        unit = di.node(
            ctx,
            "DICompileUnit",
            language="DW_LANG_C11",
            emissionKind="FullDebug",
            file=file,
            retainedTypes=[composite],
        )
        module = f"@v = global {constant}\n" + di.format_llvm([unit])
        path = tmp_path / "a.o"
        run("llc-22", "-filetype=obj", "-mtriple", triple, "-o", path, input=module)
        command = f"print *(struct {composite.name} *)&v"
        shown = run("gdb", "-nx", "-batch", "-ex", command, path, warns=True)
        return shown.decode().removeprefix("$1 = ").strip()

    return printed


VALUES = [
    *((f"i{width}", "-3", "-3") for width in (9, 12, 16, 17, 24, 33, 40, 48, 63, 72, 96, 128)),
    *((f"[2 x i{n}]", f"[i{n} 5, i{n} -6]", "{5, -6}") for n in (9, 12, 24, 33, 56)),
    ("[2 x i72]", "[i72 5, i72 -6]", "{{value = 5}, {value = -6}}"),
    ("[1 x [2 x i24]]", "[[2 x i24] [i24 5, i24 6]]", "{{5, 6}}"),
    ("[2 x i1]", "[i1 0, i1 1]", "{false, true}"),
    ("<3 x i16>", "<i16 1, i16 -2, i16 3>", "{1, -2, 3}"),
    *((name, "1.5", "1.5") for name in ("half", "bfloat", "float", "double")),
    ("fp128", "0xL00000000000000003FFF800000000000", "1.5"),
    ("x86_fp80", "0xK3FFFC000000000000000", "1.5"),
    ("<2 x bfloat>", "<bfloat 1.5, bfloat 2.5>", "{1.5, 2.5}"),
]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "i686-linux-gnu"])
def test_describe_gives_the_value_of_every_width_and_float(ctx, gdb, triple):
    struct = ctx.define("S", [llvm.parse_type(ctx, type) for type, _, _ in VALUES])
    values = ", ".join(f"{type} {value}" for type, value, _ in VALUES)
    composite = di.describe(struct, ts.DataLayout.for_target(triple))
    expected = ", ".join(f"_{at} = {shown}" for at, (_, _, shown) in enumerate(VALUES))
    assert gdb(f"{llvm.format_body(struct)} {{ {values} }}", composite, triple) == f"{{{expected}}}"


def test_on_a_big_endian_target_the_unused_bits_are_skipped(ctx):
    struct = ctx.literal([ctx.integer(20), ctx.integer(24)])
    odd, whole_bytes = (
        it.fields["baseType"] for it in di.describe(struct, ts.DataLayout("E")).members
    )
    (value,) = odd.members
    assert (odd.size_in_bits, value.offset_in_bits, value.size_in_bits) == (32, 4, 20)
    assert (whole_bytes.size_in_bits, whole_bytes.fields["dataSize"]) == (32, 24)


def test_a_member_narrower_than_its_type_is_a_bit_field(ctx, gdb):
    signed = di.basic_type(ctx, "int", 32, "DW_ATE_signed")
    short = di.basic_type(ctx, "u16", 16, "DW_ATE_unsigned")
    alias = di.node(ctx, "DIDerivedType", tag="DW_TAG_typedef", name="t", baseType=signed)
    colour = di.composite(ctx, "Colour", tag="DW_TAG_enumeration_type")
    colour.set_body([di.node(ctx, "DIEnumerator", name="RED", value=2)], size_in_bits=32)
    members = [
        di.member(ctx, "a", signed, offset_in_bits=0, size_in_bits=3),
        di.member(ctx, "b", alias, offset_in_bits=3, size_in_bits=5, flags="DIFlagPublic"),
        di.member(ctx, "c", signed, offset_in_bits=8, size_in_bits=8, flags="DIFlagBitField"),
        di.member(ctx, "d", colour, offset_in_bits=16, size_in_bits=2),
        di.member(ctx, "e", short, offset_in_bits=18),
        di.member(ctx, "f", signed, offset_in_bits=64),
    ]
    owner = di.composite(ctx, "S")
    owner.set_body(members, size_in_bits=128)
    bits = 3 | 0b11110 << 3 | 7 << 8 | 2 << 16 | 200 << 18 | 63 << 34 | 9 << 64
    assert gdb(f"i128 {bits}", owner) == "{a = 3, b = -2, c = 7, d = RED, e = 200, f = 9}"
    assert "flags" not in members[-1].fields
