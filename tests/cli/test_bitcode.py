import random
import sys
from concurrent.futures import ThreadPoolExecutor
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


def test_flipped_bits_are_read_or_refused_and_the_next_file_is_read_whole(cli, bitcode):
    rng, statuses = random.Random(1), set()
    for _ in range(12):
        damaged = bytearray(bitcode)
        damaged[rng.randrange(4, len(damaged))] ^= 1 << rng.randrange(8)
        status, _, err = cli("show", "a", a=bytes(damaged))
        assert status == 0 or err.startswith("typestore: error: a:"), err
        statuses.add(status)
    assert statuses == {0, 2}
    assert cli("show", "a", a=bitcode) == cli("show", SERVER)


def unverified(text):
    flags = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
    return run("llvm-as-22", "--disable-verify", input=text + flags)


USED_BEFORE_DEFINED = "define i8 @f() {\n%a = add i8 %b, 1\n%b = add i8 1, 1\nret i8 %a\n}\n"


@pytest.mark.parametrize("command", ["show a.bc", "diff a.bc a.bc", "link a.bc a.bc -o- --jobs 2"])
def test_a_module_that_makes_llvm_abort(cli, command):
    status, out, err = cli(*command.split(), **{"a.bc": unverified(USED_BEFORE_DEFINED)})
    assert (status, out, err.count("\n"), err.count("a.bc")) == (2, "", 1, 1)
    assert "does not dominate all uses" in err


def test_in_the_library_it_is_a_parse_error_that_names_the_file(tmp_path, bitcode):
    (tmp_path / "bad.bc").write_bytes(unverified(USED_BEFORE_DEFINED))
    with pytest.raises(ts.ParseError) as caught:
        ts.link_files([bitcode, tmp_path / "bad.bc"])
    assert "bad.bc" in str(caught.value)
    with ThreadPoolExecutor(2) as threads:
        assert len(ts.link_files([bitcode] * 6, executor=threads).structs) == 3


def test_debug_types_that_llvm_drops_are_an_error_where_they_are_needed(cli):
    text = "%s = type { i8 }\n@g = global %s zeroinitializer\n!llvm.dbg.cu = !{!1}\n!1 = !{}\n"
    assert cli("show", "a", a=unverified(text)) == (0, "%s = type { i8 }\n", "")
    status, out, err = cli("layout", "a", "--source")
    assert (status, out) == (2, "") and "a: LLVM cannot read its debug types: invalid" in err


def test_the_advice_for_split_lto_output_works(cli):
    flags = ("--target=x86_64-linux-gnu", "-flto=thin", "-fsplit-lto-unit", "-xc++", "-c")
    source = "struct A { virtual int f(); int x; }; int A::f() { return x; }"
    status, _, err = cli("show", "a", a=run("clang-22", *flags, "-", "-o-", input=source))
    assert status == 2 and "newer" not in err
    program, *words = err.split("`")[1].replace("FILE", "a").split()
    run(f"{program}-22", *words)
    assert cli("show", "OUT").out.startswith("%struct.A = ")
