"""Whose data layout a command uses."""

import json

import pytest

from tests.support import run

STRUCT = "%s = type { i8, ptr }\n"
USE = 'llvm.func @f(!llvm.struct<"s", (i8, ptr)>)'
NARROW = 'llvm.data_layout = "e-p:32:32"'
SPECIFICATION = "#dlti.dl_spec<\n!llvm.ptr = dense<32> : vector<4xi64> // i8 = dense<64>\n>"


def size_and_notice(cli, text, *arguments):
    status, out, err = cli("layout", "a", "--json", *arguments, a=text)
    assert status == 0, err
    return json.loads(out)["s"]["size"], err


@pytest.mark.parametrize(
    ("arguments", "header"),
    [
        (["--target", "i686-linux-gnu"], 'target datalayout = "e"\n'),
        (["--target", "e-p:32:32"], 'target triple = "vax"\n'),
        ([], 'target datalayout = "p:32:32"\ntarget triple = "x86_64-linux-gnu"\n'),
        ([], 'target triple = "wasm32-wasi"\n'),
    ],
)
def test_the_option_then_the_layout_then_the_triple(cli, arguments, header):
    assert size_and_notice(cli, header + STRUCT, *arguments) == (8, "")


@pytest.mark.parametrize(
    ("arguments", "header", "message"),
    [
        (["--target", "vax"], "", "names no architecture"),
        (["--target", "e-x"], "", "--target: in the data layout, 'x' is malformed"),
        (["--target", "p:x"], "", "--target: in the data layout, 'p:x' is malformed"),
        ([], 'target datalayout = "x"', "choose one with --target"),
        ([], 'target triple = "vax"', "--target is needed: the target 'vax' is not known"),
    ],
)
def test_an_unknown_target_is_never_guessed(cli, arguments, header, message):
    status, out, err = cli("layout", "a", *arguments, a=header + STRUCT)
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize(
    "text",
    [
        f"module attributes {{{NARROW}}} {{ {USE} }}",
        f'module @"a b" attributes {{a.b, a.c = [(i8) -> i8, {{x}}], {NARROW}}} {{ {USE} }}',
        f'builtin.module @m attributes {{"llvm.target_triple"="wasm32-\\77asi"}} {{ {USE} }}',
        f"module attributes {{dlti.dl_spec = {SPECIFICATION}}} {{ {USE} }}",
        f"module attributes {{a.b = [affine_set<(i) : (i <= 4, i >= 0)>], {NARROW}}} {{ {USE} }}",
        "#entry = #dlti.dl_entry<!llvm.ptr, dense<32> : vector<4xi64>>\n"
        f"module attributes {{dlti.dl_spec = #dlti.dl_spec<#entry>}} {{ {USE} }}",
        f"#other = {{module}}\n#spec = {SPECIFICATION}\n"
        f"module attributes {{dlti.dl_spec = #spec}} {{ {USE} }}",
    ],
)
def test_the_attributes_of_an_mlir_module(cli, text):
    assert size_and_notice(cli, text) == (8, "")
    generic = run("mlir-opt-22", "--mlir-print-op-generic", "--mlir-print-debuginfo", input=text)
    assert size_and_notice(cli, generic) == (8, "")


@pytest.mark.parametrize(
    "text",
    [
        STRUCT,
        'target triple = ""\n' + STRUCT,
        f"// module attributes {{{NARROW}}}\nmodule {{ {USE} }}",
        f"module {{ module attributes {{{NARROW}}} {{}} {USE} }}",
        f"{USE}\nmodule attributes {{{NARROW}}} {{}}",
        f"module attributes {{{NARROW}}} {{}}\nmodule {{ {USE} }}",
        f"gpu.module @k attributes {{{NARROW}}} {{}} {USE}",
        f"module attributes {{a.b = {{{NARROW}}}}} {{ {USE} }}",
    ],
)
def test_with_no_target_of_its_own_a_file_is_refused(cli, text):
    status, out, err = cli("layout", "a", a=text)
    assert (status, out) == (2, "") and "a names no target" in err


@pytest.mark.parametrize("triple", ["", 'target triple = "x86_64-linux-gnu"'])
def test_an_mlir_module_has_the_layout_that_it_was_imported_with(cli, triple):
    text = f'target datalayout = "e-p:32:32-p1:16:8:16-i64:16:64-f64:32"\n{triple}\n'
    text += "%s = type { i8, ptr addrspace(1), ptr, i16, i64, double } @g = external global %s"
    imported = run("mlir-translate-22", "--import-llvm", input=text, warns=True)
    assert cli("diff", "a", "b", a=text, b=imported) == (0, "", "")
    assert cli("layout", "b") == cli("layout", "a")


def test_only_vectors_and_aggregates_follow_the_triple(cli):
    text = (
        f'module attributes {{dlti.dl_spec = {SPECIFICATION}, llvm.target_triple = "s390x-linux"}}'
    )
    converted = cli("convert", "a", "--to", "llvm", a=text + " {}").out
    assert converted.startswith('target datalayout = "e-p:32:32:32:32-v128:64-a:8:16"')


@pytest.mark.parametrize(("format", "judge"), [("llvm", "llvm-as-22"), ("mlir", "mlir-opt-22")])
def test_a_conversion_keeps_the_target(cli, format, judge):
    text = 'target datalayout = "e-p:32:32"\ntarget triple = "wasm32-wasi"\n' + STRUCT
    converted = cli("convert", "a", "--to", format, a=text).out
    assert size_and_notice(cli, converted) == (8, "")
    assert cli("convert", "a", "--to", "llvm").out == text
    run(judge, input=converted)


@pytest.mark.parametrize(
    "command", ["layout a", "layout a --json", "diff a b", "diff b a", "convert a --to llvm"]
)
def test_no_default_stands_in_for_an_unknown_triple(cli, command):
    attributes = f'dlti.dl_spec = {SPECIFICATION}, llvm.target_triple = "vax"'
    files = {"a": f"module attributes {{{attributes}}} {{ {USE} }}", "b": STRUCT}
    status, _, err = cli(*command.split(), **files)
    assert status == 2 and "the target 'vax' is not known" in err
    assert cli(*command.split(), "--target", "wasm32-wasi")[::2] == (0, "")


@pytest.mark.parametrize(("rules", "refused"), [("std430", "1 → ptr"), ("wgsl", "0 → i8")])
def test_the_rules_of_a_gpu_buffer_are_a_target(cli, tmp_path, rules, refused):
    text = "%light = type { float, <3 x float>, float }\n" + STRUCT
    status, out, err = cli("layout", "a", "--target", rules, "--svg", "a.svg", a=text)
    assert (status, err) == (0, "")
    rows = [line.split()[:2] for line in out.splitlines()[2:6]]
    assert rows == [["0", "4"], ["4", "12"], ["16", "12"], ["28", "4"]]
    assert f"%s field {refused} has no {rules} layout" in out
    assert "light: 32 bytes, aligned to 16" in (tmp_path / "a.svg").read_text()
    found = json.loads(cli("layout", "a", "--target", "scalar", "--json").out)
    assert found == {"light": {"size": 20, "align": 4, "offsets": [0, 4, 16]}, "s": None}
    assert cli("diff", "a", "b", "--target", "std140", b=text.replace("3 x", "4 x")).status == 1
