"""A file as people really save it gives what a clean one gives, in every reader and command."""

import io
import json
import re
import sys

import pytest

import typestore as ts
from tests.support import ROOT, described, read
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir

LLVM = (ROOT / "examples/server.ll").read_text()
MLIR = """\
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32>
#x = #llvm.di_derived_type<tag = DW_TAG_member, name = "größe", baseType = #int, sizeInBits = 32>
#s = #llvm.di_composite_type<tag = DW_TAG_structure_type, name = "s", sizeInBits = 64, elements=#x>
!s = !llvm.struct<"s", (i32, ptr)>
module attributes {llvm.data_layout = "e-p:32:32", llvm.target_triple = "wasm32-wasi"} {
  llvm.func @f(!llvm.struct<"größe", (i8, !s)>)
}
"""
TEXTS = {"llvm": (LLVM + '%"größe" = type { i8 }\n', ";"), "mlir": (MLIR, "//")}


def respaced(text, space):
    """Outside strings and comments, puts that space around each `=` and after each comma."""
    spaced = {"=": f"{space}={space}", ",": f",{space}"}
    return re.sub(r'"[^"]*"|;.*| *([=,]) *', lambda it: spaced.get(it[1], it[0]), text)


SAVINGS = {
    "BOM": lambda text, _: text.encode("utf-8-sig"),
    "CRLF": lambda text, _: text.replace("\n", "\r\n").encode(),
    "CR": lambda text, _: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text, _: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text, _: ("\ufeff" + text).encode("utf-16-be"),
    "no final newline": lambda text, _: text.rstrip().encode(),
    "indented": lambda text, _: ("\n\n" + text).replace("\n", " \n\t").encode(),
    "no spaces": lambda text, _: respaced(text, "").encode(),
    "wrapped": lambda text, _: respaced(text, " \n\t").encode(),
    "comments": lambda text, mark: f'{mark} {{ "\n{text}'.replace(
        "\n", f' {mark} module attributes {{llvm.data_layout = "p:16:16"}} \xe9\n'
    ).encode(),
}
COMMANDS = [
    "show {}",
    "layout {}",
    "layout {} --svg -",
    "graph {} -o -",
    "check {} --json",
    "diff clean {}",
    "convert {} --to llvm",
    "convert {} --to mlir",
    "link {} clean -o -",
]


def through_each_reader(format, data):
    module, parse_debug = {
        "llvm": (llvm, debuginfo.parse_llvm),
        "mlir": (mlir, debuginfo.parse_mlir),
    }[format]
    ctx = ts.Context()
    module.parse_module(ctx, data)
    debug = debuginfo.format_llvm(parse_debug(ts.Context(), data).nodes)
    return described(ctx), debug, described(ts.link_files([data]))


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", TEXTS)
def test_every_reader_and_command(cli, format, saving):
    text, mark = TEXTS[format]
    data = SAVINGS[saving](text, mark)
    assert through_each_reader(format, data) == through_each_reader(format, text.encode())
    for command in COMMANDS:
        arguments = command.format("file").split()
        expected = cli(*arguments, file=text, clean=text)
        assert expected.status == 0 and cli(*arguments, file=data) == expected, command


@pytest.mark.parametrize("saving", SAVINGS)
def test_one_type(ctx, saving):
    expected = ctx.literal([ctx.i8, ctx.ptr])
    assert llvm.parse_type(ctx, SAVINGS[saving]("{ i8, ptr }\n", ";")) is expected
    assert mlir.parse_type(ctx, SAVINGS[saving]("!llvm.struct<(i8, ptr)>\n", "//")) is expected


@pytest.mark.parametrize("command", COMMANDS)
def test_standard_input_odd_names_and_empty_files(cli, monkeypatch, command):
    def run(name, **files):
        status, out, _ = cli(*[it.format(name) for it in command.split()], **files)
        return status, [*json.loads(out).values()] if "--json" in command else out

    expected = run("file", file=LLVM, clean=LLVM)
    for name in ("a b's [1]*.mlir", "größe\n\x1b.tsa", "./-x"):
        assert run(name, **{name: LLVM}) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LLVM.encode("utf-16"))))
    assert run("-") == expected
    for empty in (b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\r\n"):
        assert run("file", file=empty, clean=b"") == run("file", file="; nothing")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-8-sig", "ascii"])
@pytest.mark.parametrize("code_page", ["cp437", "cp1252", "utf-8"])
def test_an_archive_that_a_shell_took_for_text(cli, code_page, encoding):
    mangled = archive.dumps(read(LLVM)).decode(code_page, "replace").encode(encoding, "replace")
    status, _, err = cli("show", "file", file=mangled)
    assert status == 2 and "PowerShell" in err
