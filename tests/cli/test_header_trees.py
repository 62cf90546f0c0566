"""`diff` of C sources: whose includes each side reads, and what its status promises."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require_libclang, run

CHANGE = "changed struct t\n  member n: type int -> float\n"


@pytest.fixture(autouse=True)
def with_libclang():
    require_libclang()


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def library(folder, member, include):
    api = f"#include {include}\nvoid f(struct t *);\n"
    write({f"{folder}/api.h": api, f"{folder}/types.h": f"struct t {{ {member} n; }};\n"})


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-Inew",
        "-I old",
        "-Iold -Inew",
        "-I{here}/new/",
        "--include-directory=new",
        "-Iinstalled",
        "-isystem installed",
        "-isystem new",
        "-idirafter new",
    ],
)
def test_each_side_reads_its_own_tree(cli, flags):
    for tree, member in (("old", "int"), ("new", "float"), ("installed", "char")):
        library(f"{tree}/lib", member, "<lib/types.h>")
    flags = [it.format(here=Path.cwd()) for it in flags.split()]
    assert cli("diff", "old/lib/api.h", "new/lib/api.h", "--", *flags) == (1, CHANGE, "")
    library("new/lib", "int", "<lib/types.h>")
    assert cli("diff", "old/lib/api.h", "new/lib/api.h", "--", *flags) == (0, "", "")


@pytest.mark.parametrize("flags", ["", "-Inew", "-Iinstalled", "-isystem installed"])
def test_an_include_that_lies_beside_the_file(cli, flags):
    for tree, member in (("old", "int"), ("new", "float"), ("installed", "char")):
        library(tree, member, "<types.h>")
    assert cli("diff", "old/api.h", "new/api.h", "--", *flags.split()) == (1, CHANGE, "")


@pytest.mark.parametrize("flags", ["-Iinclude", "-I old/include", "-include include/types.h"])
def test_one_tree_inside_the_other(cli, flags):
    for tree, member in (("old", "int"), (".", "float")):
        write({f"{tree}/include/types.h": f"#pragma once\nstruct t {{ {member} n; }};"})
        write({f"{tree}/src/api.h": "#include <types.h>" * ("-I" in flags)})
    assert cli("diff", "old/src/api.h", "src/api.h", "--", *flags.split()) == (1, CHANGE, "")


@pytest.mark.parametrize("marked", ["api.h", "types.h"])
def test_a_file_that_calls_itself_a_system_header_is_compared(cli, marked):
    for tree, member in (("old", "int"), ("new", "float")):
        library(tree, member, '"types.h"')
        path = Path(tree, marked)
        path.write_text("#pragma GCC system_header\n#include <stddef.h>\n" + path.read_text())
    assert cli("diff", "old/api.h", "new/api.h") == (1, CHANGE, "")


@pytest.mark.parametrize("names", [["linux/elf.h", "linux/elf-em.h"], ["zlib.h", "zconf.h"]])
def test_an_installed_header_is_compared_with_its_copy(cli, names):
    require_libclang(*names)
    write({f"copy/{it}": Path("/usr/include", it).read_text() for it in names})
    sides = f"/usr/include/{names[0]}", f"copy/{names[0]}"
    assert cli("diff", *sides) == (0, "", "")
    second = Path("copy", names[1])
    second.write_text(second.read_text() + "\n#undef EM_ARM\n#undef MAX_WBITS\n")
    status, printed, _ = cli("diff", *sides)
    assert (status, printed.rpartition(" ")[0]) == (1, "removed constant")


def test_a_trees_include_folder_comes_before_an_installed_copy(cli):
    for tree, member in (("old/include", "int"), ("new/include", "float"), ("installed", "char")):
        library(f"{tree}/lib", member, "<lib/types.h>")
    write({f"{tree}/src/a.h": "#include <lib/types.h>" for tree in ("old", "new")})
    assert cli("diff", "old/src/a.h", "new/src/a.h", "--", "-Iinstalled") == (1, CHANGE, "")


def test_a_librarys_header_does_not_hide_the_systems(cli):
    for tree in ("old", "new"):
        write({f"{tree}/lib/api.h": "#include <stddef.h>\nsize_t f(void);"})
        write({f"{tree}/lib/stddef.h": "#error the library's own"})
    assert cli("diff", "old/lib/api.h", "new/lib/api.h") == (0, "", "")


def test_a_copy_that_may_be_the_wrong_one_is_not_passed_as_compared(cli):
    for tree, member in (("old", "int"), ("new", "float")):
        library(tree, member, "<types.h>")
    write({"system/types.h": "struct t { char n; };"})
    status, out, err = cli("diff", "old/api.h", "new/api.h", "--", "-isystem", "system")
    assert (status, out) == (2, "") and "<types.h> was read from system/types.h" in err
    advised = err.split("`-- ")[1].split("`")[0].split()
    assert cli("diff", "old/api.h", "new/api.h", "--", "-isystem", "system", *advised).out == CHANGE


def test_a_file_that_only_the_other_tree_has(cli):
    write({f"{tree}/api.h": "#include <made.h>" for tree in ("old", "new")})
    write({"new/build/made.h": "struct t { int n; };"})
    command = ["diff", "old/api.h", "new/api.h"]
    status, _, err = cli(*command, "--", "-Inew/build")
    assert status == 2 and "new/build/made.h is not compared: old/api.h reads it from" in err
    assert cli(*command, "--skip", "*/made.h", "--", "-Inew/build") == (0, "", "")


def piped(text, *arguments):
    command = [sys.executable, "-m", "typestore", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_side_on_a_pipe_has_no_tree(cli):
    library(".", "float", '"types.h"')
    done = piped(Path("api.h").read_text(), "diff", "-", "api.h")
    assert done.returncode == 2 and "types.h is not compared: <stdin> has no folder" in done.stderr


def test_the_documented_way_to_compare_with_a_commit(cli):
    library("lib", "int", "<lib/types.h>")
    identity = ("-c", "user.name=a", "-c", "user.email=a@example.org")
    for step in (["init"], ["add", "lib"], ["commit", "-m", "a"], ["worktree", "add", "old"]):
        run("git", *identity, *step, "-q" if step[0] != "add" else "-f", warns=True)
    library("lib", "float", "<lib/types.h>")
    assert cli("diff", "old/lib/api.h", "lib/api.h", "--", "-I.") == (1, CHANGE, "")


ODD = "struct odd { _BitInt(7) n; };"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (ODD, "struct odd"),
        ("_BitInt(7) f(void);", "f"),
        ("extern _Thread_local int v;", "v"),
        ("struct s { struct { _BitInt(7) n; } *p; };", "struct s.p"),
    ],
)
def test_status_0_means_that_all_were_compared(cli, text, name):
    files = {"a.h": text, "b.h": text.replace("7", "70").replace("int v", "long v")}
    status, out, err = cli("diff", "a.h", "b.h", "--json", **files)
    assert status == 2 and f"{name} is not compared" in err
    assert list(json.loads(out)["not_compared"]) == [name]
    assert cli("diff", "a.h", "b.h", "--skip", name) == (0, "", "")
    assert cli("diff", "a.h", "b.h", **{"b.h": text + "int g(void);"})[:2] == (
        1,
        "added function g\n",
    )


@pytest.mark.parametrize(
    ("new", "flags"),
    [
        ('__attribute__((visibility("hidden"))) int f(void), v;', ""),
        ('__attribute__((visibility("internal"))) int f(void), v;', ""),
        ("#pragma GCC visibility push(hidden)\nextern int f(void), v;", ""),
        ("int f(void), v;", "-fvisibility=hidden"),
    ],
)
def test_a_function_or_a_variable_becomes_hidden(cli, new, flags):
    files = {"a.h": '__attribute__((visibility("default"))) int f(void), v;', "b.h": new}
    status, out, _ = cli("diff", "a.h", "b.h", "--json", "--", *flags.split(), **files)
    line = ["visibility visible -> hidden"]
    assert status == 1 and json.loads(out)["changed"] == {"function f": line, "variable v": line}


@pytest.mark.parametrize("name", ["SAMPLE.H", "Sample.C", "sample", "sample.i", "sample.h.in"])
@pytest.mark.parametrize(
    "start", ["", "/* a\n*/ // b\n#pragma once\n", "\ufeff#include <stddef.h>\r\n", "EXPORT(a) "]
)
def test_c_is_read_whatever_it_is_called(cli, name, start):
    flags = ("--target", "wasm32", "--json", "--", "-DEXPORT(a)=", "-DN=3")
    status, out, err = cli("layout", name, *flags, **{name: start + "struct s { long a[N]; };"})
    assert (status, err) == (0, "") and json.loads(out)["struct s"]["size"] == 12
    assert "only layout and diff read C" in cli("show", name).err


def test_a_header_on_a_pipe(cli):
    text = "struct s { char a[N]; };"
    assert piped(text, "layout", "-", "--", "-DN=3").stdout.startswith("struct s: 3 bytes")
    assert "only layout and diff read C" in piped(text, "show", "-").stderr
    ends = []
    for length in "34":
        reading, writing = os.pipe()
        os.write(writing, text.replace("N", length).encode())
        os.close(writing)
        ends.append(reading)
    assert "size 3 -> 4" in cli("diff", *[f"/dev/fd/{it}" for it in ends]).out
    for it in ends:
        os.close(it)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "powerpc-linux-gnu"])
def test_a_record_in_dispute_is_reached_by_naming_the_compiler(cli, triple):
    text = "struct s { char a; int b : 3 __attribute__((aligned(2))); };"
    target = ("--target", triple)
    for command in ("layout a.h", "layout a.h s", "diff a.h a.h"):
        _, out, err = cli(*command.split(), *target, **{"a.h": text})
        assert "give --compiler clang" in out + err and "Abi" not in out + err
        status, out, err = cli(*command.split(), *target, "--compiler", "clang")
        assert (status, err) == (0, "") and ("struct s: 4 bytes" in out) == ("layout" in command)
