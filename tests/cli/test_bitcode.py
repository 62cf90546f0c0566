import sys
from pathlib import Path

import pytest

import typestore as ts
from tests.support import ROOT, run

SERVER = ROOT / "examples/server.ll"


@pytest.fixture(scope="module")
def bitcode():
    return run("llvm-as-22", SERVER, "-o", "-")


@pytest.mark.parametrize(
    "command",
    [
        "show a",
        "layout a",
        "layout a --source",
        "graph a -o -",
        "check a",
        "diff a a",
        "convert a --to mlir",
        "link a a -o -",
    ],
)
def test_every_command_reads_bitcode_as_it_reads_text(cli, bitcode, command):
    expected = cli(*command.split(), a=SERVER.read_bytes())
    assert expected.status == 0 and cli(*command.split(), a=bitcode) == expected


def test_apples_wrapper_and_link_files():
    flags = ("--target=arm64-apple-macos", "-xc", "-c", "-emit-llvm", "-", "-o-")
    wrapped = run("clang-22", *flags, input="struct s { int i; } s;")
    assert wrapped.startswith(b"\xde\xc0") and list(ts.link_files([wrapped]).structs) == [
        "struct.s"
    ]


@pytest.mark.parametrize("length", [4, 40, 1001, 2000])
def test_bitcode_that_is_cut_short(cli, bitcode, length):
    status, out, err = cli("show", "a", a=bitcode[:length])
    assert (status, out, err.count("\n")) == (2, "", 1) and "cannot read this bitcode" in err


def test_without_llvmlite_the_message_names_the_extra(cli, bitcode, monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    status, _, err = cli("convert", "a", "--to", "llvm", "-o", "out", a=bitcode)
    assert status == 2 and "typestore[llvmlite]" in err and not Path("out").exists()
