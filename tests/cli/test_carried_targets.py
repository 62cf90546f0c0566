"""`link`, `convert` and `link_files` keep the files' target, and refuse to mix two."""

import json
import pickle
from pathlib import Path

import pytest

import typestore as ts
from tests.cli.test_every_input import c_archive
from tests.support import run
from typestore import c, data
from typestore.formats import archive

SOURCE = "struct s { char c; void *p; long n; } s;"
WASM, X86 = "wasm32-wasip1", "x86_64-linux-gnu"


def module(triple):
    flags = ("-xc", "-S", "-emit-llvm", "-", "-o-")
    return run("clang-22", f"--target={triple}", *flags, input=SOURCE).decode()


def size(cli, path, name="struct.s"):
    status, out, err = cli("layout", path, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)[name]["size"]


@pytest.mark.parametrize("out", ["out.tsa", "out.ll", "out.mlir"])
@pytest.mark.parametrize("files", ["a", "plain a", "a plain mlir a", "a plain --jobs 2"])
def test_link_keeps_the_target(cli, files, out):
    text = module(WASM)
    imported = run("mlir-translate-22", "--import-llvm", input=text, warns=True)
    given = {"a": text, "mlir": imported, "plain": "%t = type { ptr }"}
    assert cli("link", *files.split(), "-o", out, **given).status == 0
    assert size(cli, out) == 12


def test_each_conversion_in_a_chain_keeps_it(cli):
    Path("a").write_text(module(WASM))
    for format in ("archive", "mlir", "archive", "llvm"):
        assert cli("convert", "a", "--to", format, "-o", "a") == (0, "", "")
        assert size(cli, "a") == 12
    assert 'target triple = "wasm32-unknown-wasip1"' in Path("a").read_text()


def header(triple=None, layout=None):
    parts = {"datalayout": layout, "triple": triple}
    return "".join(f'target {key} = "{it}"\n' for key, it in parts.items() if it is not None)


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        (header(WASM), header(X86), f"b: it is for the target '{X86}', but an earlier file is"),
        (header("x86_64-windows-msvc"), header("x86_64-windows-gnu"), "'x86_64-windows-msvc'"),
        (header(None, "e-p:32:32"), header(None, "e"), "the size or the alignment of ptr"),
        (header(None, "E-i64:64"), header(X86), "their byte order"),
        (header(X86), header(X86, "e-i64:64") + "%w = type { [2 x i128] }", "alignment of i128"),
        (header("vax"), header("pdp11"), "'pdp11'"),
        (header("vax"), header(None, "e"), "'vax' is not known"),
    ],
)
def test_two_targets_are_an_error(cli, one, other, message):
    status, _, err = cli("link", "plain", "a", "plain", "b", "-o", "out", a=one, b=other, plain="")
    assert status == 2 and message in err and not Path("out").exists()
    with pytest.raises(ts.LinkError):
        ts.link_files(["a", "b"])
    assert cli("link", "a", "b", "-o", "out", "--target", "avr").status == 0
    assert archive.target_of(archive.load("out")) == ts.DataLayout.for_target("avr")


@pytest.mark.parametrize(
    "other",
    [
        header("amd64-pc-linux"),
        header(X86, "e-m:e-i64:64-f80:128-n8:16:32:64-S128"),  # As LLVM 9 wrote it.
        header("unknown-unknown-unknown", ""),  # As llvmlite writes no target.
    ],
)
def test_other_spellings_of_one_target_link(cli, other):
    files = {"a": module(X86), "b": other + "%t = type { i8, i64 }"}
    for order in ("a b", "b a"):
        assert cli("link", *order.split(), "-o", "out", **files).status == 0
        assert (size(cli, "out"), size(cli, "out", "t")) == (24, 16)


def test_link_files_keeps_it_through_an_archive_and_a_pickle(cli):
    linked = ts.link_files([c_archive(), module(WASM).encode()])
    for it in (linked, pickle.loads(pickle.dumps(linked)), archive.loads(archive.dumps(linked))):
        assert archive.target_of(it) == ts.DataLayout.for_target(WASM)
    archive.save(linked, "out")
    assert (size(cli, "out"), size(cli, "out", "struct inner")) == (12, 12)
    assert archive.target_of(ts.link_files([c_archive()])) is None


def test_c_records_are_measured_beside_a_module_that_spells_the_layout_otherwise(cli):
    files = {"a": c_archive(), "b": header(X86, "e-m:e-i64:64-f80:128-n8:16:32:64-S128")}
    assert cli("link", "a", "b", "-o", "out", **files).status == 0
    assert size(cli, "out", "struct inner") == 16


def test_an_archive_is_given_a_target(cli, ctx):
    ctx.define("s", [data.Int(ctx, None)])
    archive.save(ctx, "a", layout=ts.DataLayout.for_target("avr"))
    assert size(cli, "a", "s") == 2
    assert "%s = type { i16 }" in cli("convert", "a", "--to", "llvm").out
    status, _, err = cli("convert", "a", "--to", "mlir", a=archive.dumps(ctx))
    assert status == 2 and "give --target" in err and "layout=" not in err
    assert "(i32)" in cli("convert", "a", "--to", "mlir", "--target", WASM).out
    assert "GPU buffer" in cli("convert", "a", "--to", "llvm", "--target", "wgsl").err


def unused_enum():
    ctx = ts.Context()
    data.Enum(ctx, [("A", []), ("B", [])])
    return archive.dumps(ctx)


@pytest.mark.parametrize("content", [c_archive, lambda: c_archive(held=True), unused_enum])
@pytest.mark.parametrize(
    "command", ["convert a --to llvm", "convert a --to spirv", "link a --to mlir"]
)
def test_a_text_never_drops_a_record(cli, content, command):
    status, _, err = cli(*command.split(), "-o", "out", "--target", X86, a=content())
    assert status == 2 and "it would lose" in err and not Path("out").exists()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{ i8, [3 x { i8 }] }", 4),
        ("<{ i8, i64, float }>", 13),
        ("{ i8, i16 }", None),
        ("<{ ptr }>", None),
        ("<{ { i8, i32 } }>", None),
    ],
)
def test_with_no_target_only_what_all_targets_agree_on_is_laid_out(cli, body, expected):
    status, out, err = cli("layout", "a", "s", a=f"%s = type {body} %other = type {{ ptr }}")
    if expected is None:
        assert (status, out) == (2, "") and "a names no target" in err and "give --target" in err
        return
    assert out.startswith(f"s: {expected} bytes, aligned to 1") and err == ""
    for triple in ("avr", "s390x-linux", "m68k-linux", "thumbv6m-none-eabi", "msp430", X86):
        assert cli("layout", "a", "s", "--target", triple).out == out


def test_with_no_target_diff_compares_the_types_and_gives_no_sizes(cli):
    files = {"a": "%s = type { i8 } %t = type { %s }", "b": "%s = type { ptr } %t = type { %s }"}
    status, out, err = cli("diff", "a", "b", **files)
    assert status == 1 and "give --target" in err
    assert out == (
        "changed %s\n  field 0: type i8 -> ptr\nchanged %t\n  field 0: holds %s, which changed\n"
    )
    assert cli("diff", "a", "a") == (0, "", "")
    status, out, _ = cli("diff", "a", "b", "--json", a=c_archive(), b=c_archive("b a"))
    assert status == 1 and set(json.loads(out)["changed"]) == {"struct inner", "struct outer"}


def test_diff_names_two_targets_that_share_a_layout_string(cli, ctx):
    c.Record(ctx, "s").define([c.Member("x", c.Scalar(ctx, "long double"))])
    for name in ("msvc", "gnu"):
        archive.save(ctx, name, layout=ts.DataLayout.for_target(f"x86_64-windows-{name}"))
    status, out, _ = cli("diff", "msvc", "gnu")
    assert status == 1 and out.startswith("the targets differ") and "size 8 -> 16" in out
