"""What gdb and lldb print for the globals of an llvmlite module, given `debug_type`."""

import re

import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.data.values import drawn_types, parts, with_values
from tests.support import run
from typestore import c, data, debuginfo
from typestore.interop.llvmlite import debug_type, define_global
from typestore.kinds import Identified


def module_with(cases, layout, language):
    module = ir.Module(context=ir.Context())
    file = module.add_debug_info("DIFile", {"filename": "a", "directory": ""})
    variables = []
    for number, (t, value) in enumerate(cases):
        fields = {"name": f"v{number}", "file": file, "type": debug_type(module, layout, t)}
        variable = module.add_debug_info("DIGlobalVariable", fields, is_distinct=True)
        fields = {"var": variable, "expr": module.add_debug_info("DIExpression", {})}
        variables.append(module.add_debug_info("DIGlobalVariableExpression", fields))
        defined = define_global(module, layout, t, f"v{number}", value)
        defined.section = ".data"
        defined.set_metadata("dbg", variables[-1])
    fields = {"language": ir.DIToken(f"DW_LANG_{language}"), "file": file, "globals": variables}
    fields["emissionKind"] = ir.DIToken("FullDebug")
    module.add_named_metadata("llvm.dbg.cu", module.add_debug_info("DICompileUnit", fields, True))
    i32 = ir.IntType(32)
    module.add_named_metadata("llvm.module.flags", [i32(2), "Debug Info Version", i32(3)])
    return module


@pytest.fixture
def gdb(tmp_path):
    def printed(cases, language="C11", triple="x86_64-linux-gnu"):
        text = str(module_with(cases, ts.DataLayout.for_target(triple), language))
        binding.parse_assembly(text).verify()
        run("llc-22", "-filetype=obj", "-mtriple", triple, "-o", tmp_path / "a.o", input=text)
        commands = ["set print repeats unlimited", "set print elements unlimited"]
        commands += ["set print symbol off"]
        # With no running program, gdb looks a name up only as C's.
        commands += [f"set $v{number} = &v{number}" for number in range(len(cases))]
        commands += [f"set language {LANGUAGES[language]}"]
        commands += [f"print *$v{number}" for number in range(len(cases))]
        options = [f"-ex={it}" for it in commands]
        shown = run("gdb", "-nx", "-batch", *options, tmp_path / "a.o").decode()
        return [it.partition(" = ")[2] for it in shown.splitlines()]

    return printed


@pytest.fixture
def lldb(tmp_path):
    def printed(cases, language="C11", triple="x86_64-linux-gnu"):
        text = str(module_with(cases, ts.DataLayout.for_target(triple), language))
        run("llc-22", "-filetype=obj", "-o", tmp_path / "a.o", input=text)
        run("ld.lld-22", "-e", "0", "-o", tmp_path / "a", tmp_path / "a.o")
        command = "target variable -A " + " ".join(f"v{at}" for at in range(len(cases)))
        shown = run("lldb-22", "--no-lldbinit", "-b", "-o", command, tmp_path / "a").decode()
        return [" ".join(it.split()) for it in re.split(r"(?m)^\(.*\) v\d+ = ", shown)[1:]]

    return printed


LANGUAGES = {"C11": "c", "C_plus_plus_14": "c++", "Rust": "rust", "Python": "minimal"}


def option(t):
    return data.Enum(t.context, [("None", []), ("Some", [("value", t)])])


def plain(text):
    """Without what gdb prints beside a byte or an address."""
    return re.sub(
        r""" '(\\.[0-7]*|.)'| <error[^>]*>|(?<=[0-9a-f]) "(\\.|[^"])*"(?=[,}])""", "", text
    )


@pytest.mark.parametrize("language", ["C11", "C_plus_plus_14", "Python"])
def test_an_enum_is_its_tag_and_its_live_variant(ctx, gdb, language):
    u32, u128 = data.Int(ctx, 32, False), data.Int(ctx, 128, False)
    none, nothing = ("None", {}), "None = {<No data fields>}"
    odd = "{}" if binding.llvm_version_info >= (22,) else "{{value = {}}}"
    cases = [
        (u32, 2**32 - 1, "4294967295"),
        (data.Int(ctx, 24), -5, odd.format(-5)),
        (data.Int(ctx, 1), -1, odd.format(-1)),
        (option(u32), none, f"{{0, {nothing}}}"),
        (option(u32), ("Some", [2**31]), "{1, Some = {value = 2147483648}}"),
        (option(data.Ref(ctx, u32)), none, f"{{0, {nothing}}}"),
        (option(data.Ref(ctx, u32)), ("Some", [4096]), "{4096, Some = {value = 0x1000}}"),
        (option(ctx.i1), ("Some", [True]), "{1, Some = {value = true}}"),
        (option(option(ctx.i1)), ("Some", [none]), f"{{2, Some = {{value = {{2, {nothing}}}}}}}"),
        (option(u128), ("Some", [2**127]), f"{{1, Some = {{value = {2**127}}}}}"),
        (option(option(u128)), none, f"{{2, {nothing}}}"),
        (data.Enum(ctx, [("Only", [("x", u32)])]), ("Only", [7]), "{Only = {x = 7}}"),
        (data.Union(ctx, [("a", ctx.i8), ("b", u32)]), {"b": 255}, "{a = -1, b = 255}"),
    ]
    assert [*map(plain, gdb([it[:2] for it in cases], language))] == [it[2] for it in cases]


class Chain(Identified[ts.Type], kind="test.data.chain"):
    def lower(self):
        return self.body

    def __str__(self):
        return "Chain"


def test_in_rust_a_recursive_enum_goes_by_its_own_name(ctx, gdb):
    chain = Chain(ctx)
    fields = [("size", data.Int(ctx, None, False)), ("next", data.Ref(ctx, chain))]
    chain.set_body(data.Enum(ctx, [("End", []), ("Link", fields)]))
    assert gdb([(chain, ("End", {})), (chain, ("Link", [2**63, 4096]))], "Rust") == [
        "Chain::End",
        "Chain::Link{size: 9223372036854775808, next: 0x1000}",
    ]


@pytest.mark.parametrize(
    ("language", "triple"),
    [("C11", "x86_64-linux-gnu"), ("C11", "i686-linux-gnu"), ("Rust", "x86_64-linux-gnu")],
)
def test_generated_values(gdb, language, triple):
    """gdb 13 cannot print a whole array of enums, and it prints every member of a union."""
    layout = ts.DataLayout.for_target(triple)
    types = [
        t
        for t in drawn_types()
        if not any(isinstance(it, ts.ArrayType | data.Union) for it in ts.walk(t))
    ]
    cases = with_values(types, layout)
    assert len(cases) > 30
    for (t, value), shown in zip(cases, gdb(cases, language, triple), strict=True):
        wanted = [
            hex(it) if isinstance(inner, data.Ref) else str(it).removesuffix(".0")
            for _, inner, it in parts(t, value, layout)
        ]
        pattern = r"\b(V\d+)" if language == "C11" else r"::(V\d+)"
        scalar = r"f\d+(?: =|:) (-?\d[\w.]*|true|false)(?=[,}])"
        found = [a or b for a, b in re.findall(f"{pattern}|{scalar}", plain(shown))]
        assert [it.lower() for it in found] == [it.lower() for it in wanted], shown


def test_each_node_is_added_once_and_a_declaration_is_completed(ctx, x86):
    module, later = ir.Module(context=ir.Context()), ctx.identified("Later")
    t = data.Struct(ctx, [("next", data.Ref(ctx, later))])
    first, count = debug_type(module, x86, t), len(module.metadata)
    assert debug_type(module, x86, debuginfo.describe(t, x86)) is first
    assert (first.kind, first.is_distinct) == ("DICompositeType", True)
    assert len(module.metadata) == count and "DIFlagFwdDecl" in str(module)
    later.set_body([t, ctx.f64])
    debug_type(module, x86, t)
    module.add_named_metadata("kept", first)
    text = str(module)
    assert "DIFlagFwdDecl" not in text and '"double"' in text
    binding.parse_assembly(text).verify()


def test_an_older_llvm_gets_no_field_that_it_lacks(ctx, gdb, monkeypatch):
    monkeypatch.setattr(binding, "llvm_version_info", (20, 1, 8))
    odd = data.Int(ctx, 24)
    assert gdb([(odd, -5), (data.Struct(ctx, [("m", odd)]), [-5])]) == ["{value = -5}", "{m = -5}"]


def enumerations(ctx):
    def enum(tag=None, values=None):
        return data.Enum(ctx, [("A", []), ("B", [])], tag, values)

    colour, int_ = Chain(ctx), c.Scalar(ctx, "int")
    colour.set_body(enum())
    mode = c.Enum(ctx, "mode", [("LOW", -3), ("HIGH", 7)], int_)
    wide = c.Enum(ctx, "wide", [("TOP", 2**64 - 1)], c.Scalar(ctx, "unsigned long"))
    return [
        (enum(), ("B", {}), "B"),
        (enum(values=[0, 1000]), ("B", {}), "B"),
        (enum(values=[-5, 5]), ("A", {}), "A"),
        (enum(data.Int(ctx, 64, False), [1, 2**64 - 1]), ("B", {}), "B"),
        (enum(data.Int(ctx, 64), [-(2**63), 0]), ("A", {}), "A"),
        (colour, ("A", {}), "A"),
        (mode, -3, "LOW"),
        (wide, 2**64 - 1, "TOP"),
        (c.Atomic(ctx, mode), 7, "HIGH"),
    ]


@pytest.mark.parametrize("debugger", ["gdb", "lldb"])
def test_an_enum_with_no_fields_is_shown_by_name(ctx, request, debugger):
    cases = enumerations(ctx)
    shown = request.getfixturevalue(debugger)([it[:2] for it in cases])
    assert shown == [it[2] for it in cases]


def test_an_enumeration_has_the_name_of_its_kind(ctx, gdb, x86):
    colour, holder = Chain(ctx), data.Ref(ctx, Chain(ctx))
    assert debuginfo.describe(holder, x86).fields["baseType"].fields["baseType"].is_declaration
    t, value, _ = enumerations(ctx)[5]
    described = debuginfo.describe(holder, x86).fields["baseType"].fields["baseType"]
    assert (t, described.name, described.tag) == (colour, "Chain", "DW_TAG_enumeration_type")
    assert gdb([(t, value)], "Rust") == ["Chain::A"]


def test_discriminants_ranges_vectors_packing_and_the_never_type(ctx, gdb):
    u8, u32, never = data.Int(ctx, 8, False), data.Int(ctx, 32, False), data.Enum(ctx, [])
    letter, nothing = data.Int(ctx, 32, False, valid=(0, 0x10FFFF)), "{<No data fields>}"
    variants = [("A", [("x", u32)]), ("B", [])]
    signed = data.Enum(ctx, variants, data.Int(ctx, 16), [-2, 9])
    wide = data.Enum(ctx, variants, data.Int(ctx, 128), [-2, 9])
    result = [("Err", [("error", never)]), ("Ok", [("value", u32)])]
    cases = [
        (signed, ("A", [7]), "{65534, A = {x = 7}}"),
        (signed, ("B", {}), f"{{9, B = {nothing}}}"),
        (wide, ("A", [7]), f"{{{2**64 - 2}, A = {{x = 7}}}}"),
        (data.Enum(ctx, result), ("Ok", [5]), "{Ok = {value = 5}}"),
        (data.Enum(ctx, [*result, ("End", [])]), ("Ok", [5]), "{1, Ok = {value = 5}}"),
        (option(letter), ("Some", [65]), "{65, Some = {value = 65}}"),
        (option(letter), ("None", {}), f"{{{0x110000}, None = {nothing}}}"),
        (option(data.Ref(ctx, u32, 270)), ("Some", [4096]), "{4096, Some = {value = 0x1000}}"),
        (data.Vector(ctx, u32, 3), [1, 2, 2**31], f"{{1, 2, {2**31}}}"),
        (data.Struct(ctx, [("a", u8), ("b", u32)], pack=1), [1, 2], "{a = 1, b = 2}"),
    ]
    assert [*map(plain, gdb([it[:2] for it in cases]))] == [it[2] for it in cases]
    assert debuginfo.describe(never, ts.DataLayout.host()).elements == ()


def test_atomics_and_the_other_floats(ctx, gdb):
    short, three = c.Scalar(ctx, "short"), c.Record(ctx, "three")
    three.define([c.Member(name, short) for name in "abc"])
    padded = "{{value = {a = 1, b = 2, c = 3}}, {value = {a = 4, b = 5, c = 6}}}"
    cases = [
        *[(c.Scalar(ctx, it), 1.5, "1.5") for it in ("_Float16", "__bf16", "__float128")],
        (c.Atomic(ctx, short), -4, "-4"),
        (c.Array(ctx, c.Atomic(ctx, three), 2), [(1, 2, 3), (4, 5, 6)], padded),
    ]
    assert gdb([it[:2] for it in cases]) == [it[2] for it in cases]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "i686-linux-gnu"])
def test_lldb_shows_an_integer_of_any_width(ctx, lldb, triple):
    widths = (3, 12, 24, 40, 72, 100, 128, 256)
    types = [*map(ctx.integer, widths), *[data.Int(ctx, it) for it in widths]]
    types += [data.Int(ctx, it, False) for it in widths]
    # lldb takes the unused bits of an integer of over 64 bits for its sign.
    values = [3 if it in (72, 100) else -3 for it in widths] * 2 + [2**it - 2 for it in widths]
    t = data.Struct(ctx, [(f"m{at}", it) for at, it in enumerate(types)])
    (shown,) = lldb([(t, values)], triple=triple)
    if binding.llvm_version_info < (22,):  # There is no dataSize, so i100 is a struct.
        shown = re.sub(r"\(value = (\d+)\)", r"\1", shown)
    assert re.findall(r"m\d+ = ([-\d]+)", shown) == [*map(str, values)], shown


def test_it_tells_the_module_its_target(ctx, x86):
    module = ir.Module()
    debug_type(module, x86, ctx.i8)
    before = str(module)
    with pytest.raises(ts.UnsupportedTypeError, match="one target"):
        debug_type(module, ts.DataLayout.for_target("wasm32"), ctx.i16)
    assert module.triple == x86.triple and str(module) == before
