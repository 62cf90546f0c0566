"""`layout` and `diff` of C source, and files that are neither C nor IR."""

import json
import subprocess
import sys

import pytest

from tests.support import require_libclang, run

PACKET = """
#pragma once
#include <stddef.h>
#include <stdint.h>
#define LIMIT 24
enum kind { PING, DATA };
typedef int id;
struct packet {
    uint8_t kind;
    union { int a; char b[6]; };
    struct { char x; long y; } inner;
    char body[LIMIT];
};
typedef struct { char a; void *p; } pair;
typedef _BitInt(7) odd;
int send_packet(const struct packet *, int);
static inline int one(void) { return 1; }
extern int verbose;
"""


@pytest.fixture
def c_cli(cli):
    require_libclang()
    return cli


def sizes(outcome):
    assert outcome.status == 0, outcome.err
    return {name: it["size"] for name, it in json.loads(outcome.out).items()}


def test_layout_lists_the_files_own_records_for_any_target(c_cli):
    host = c_cli("layout", "a.h", "--json", **{"a.h": PACKET})
    assert sizes(host) == {"struct packet": 56, "struct packet.inner": 16, "struct pair": 16}
    assert host.err == ""
    small = {"struct packet": 44, "struct packet.inner": 8, "struct pair": 8}
    assert sizes(c_cli("layout", "a.h", "--target", "wasm32", "--json")) == small
    arm = c_cli("layout", "a.h", "--target", "aarch64-linux-gnu", "--json", "--", "-ffreestanding")
    assert sizes(arm) == sizes(host)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("packet", ["struct packet"]),
        ("struct packet", ["struct packet"]),
        ("pair", ["struct pair"]),
        ("packet.inner", ["struct packet.inner"]),
        ("*pack*", ["struct packet", "struct packet.inner"]),
        ("max_align_t", ["struct max_align_t"]),
    ],
)
def test_names(c_cli, name, shown):
    assert list(sizes(c_cli("layout", "a.h", name, "--json", **{"a.h": PACKET}))) == shown


def test_includes_are_found_beside_the_file_and_by_flags(c_cli, tmp_path):
    (tmp_path / "my src").mkdir()
    (tmp_path / "include").mkdir()
    files = {
        "my src/a.c": '\ufeff#include "b.h"\r\n#include <c.h>\r\nstruct a { char it[N]; };',
        "my src/b.h": "struct b { short it; };",
        "include/c.h": "struct c { int it; };",
        "b.h": "#error the wrong one",
    }
    outcome = c_cli("layout", "my src/a.c", "--json", "--", "-I", "include", "-DN=7", **files)
    assert sizes(outcome) == {"struct b": 2, "struct c": 4, "struct a": 7}


def test_a_skipped_record_is_listed_with_the_reason(c_cli):
    status, out, err = c_cli("layout", "a.h", **{"a.h": "struct s { _BitInt(7) n; };"})
    assert (status, err) == (0, "") and out.startswith("struct s: no layout, since member 'n' has")
    assert json.loads(c_cli("layout", "a.h", "--json").out) == {"struct s": None}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("DATA", "DATA = 5", "changed constant DATA\n  value 1 -> 5\n"),
        ("int id", "long id", "changed typedef id\n  type int -> long\n"),
        ("enum kind", "enum kind : char", "changed enum kind\n  type unsigned int -> char\n"),
        ("verbose", 'verbose __asm__("v")', "changed variable verbose\n  symbol verbose -> v\n"),
        ("send_packet", "post", "removed function send_packet\nadded function post\n"),
        (
            "*, int)",
            "*, ...)",
            "changed function send_packet\n"
            "  type int (struct packet *, int) -> int (struct packet *, ...)\n",
        ),
        ("int a;", "float a;", "changed struct packet\n  member a: type int -> float\n"),
        ("char a;", "_Bool a;", "changed struct pair\n  member a: type char -> _Bool\n"),
        (
            "char a;",
            "_BitInt(7) a;",
            "changed typedef pair\n"
            "  the new one cannot be compared: member 'a' has `_BitInt(7)`, "
            "which typestore.c lacks\n",
        ),
        ("extern", "struct more { int n; }; extern", "added struct more\n"),
        ("int one", "long one", ""),
        ("#pragma once", "#include <time.h>", ""),
    ],
)
def test_diff(c_cli, old, new, expected):
    files = {"old.h": PACKET, "new.h": PACKET.replace(old, new)}
    status, out, err = c_cli("diff", "old.h", "new.h", "--skip", "odd", **files)
    assert (status, out, err) == (1 if expected else 0, expected, "")


def test_diff_sees_what_a_spelling_or_a_name_hides(c_cli, tmp_path):
    (tmp_path / "system").mkdir()
    text = "#define T {0}\n#include <s.h>\nvoid f(struct s *), g(void(void(void(void({0})))));"
    files = {
        "a.h": text.format("int"),
        "b.h": text.format("long"),
        "system/s.h": "struct s {T a;};",
    }
    outcome = c_cli("diff", "a.h", "b.h", "--json", "--", "-isystem", "system", **files)
    assert set(json.loads(outcome.out)["changed"]) == {"struct s", "function g"}


def test_diff_takes_one_side_from_a_pipe(c_cli, tmp_path):
    (tmp_path / "a.h").write_text("#define N 2\n")
    command = [sys.executable, "-m", "typestore", "diff", "-", "a.h"]
    done = subprocess.run(command, input="#define N 1", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "changed constant N\n  value 1 -> 2\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("layout bad.h", "error: bad.h:2:1: unknown type name 'strange'\nstrange b;\n^"),
        ("layout outer.h", "error: bad.h:2:1: unknown type name"),
        ("layout lost.h", "lost.h:1:10: 'no.h' file not found; give its folder with the flag -I"),
        ("layout absent.h", "absent.h: No such file"),
        ("layout a.h pakcet", "did you mean 'struct packet'"),
        ("layout a.h id", "id is `int`, not a struct or a union"),
        ("layout a.h odd", "odd is skipped: it has"),
        ("layout a.h --target std430", "--target: std430 is a GPU buffer's rules"),
        ("layout a.h --target e-p:32:32", "--target: C needs a triple"),
        ("diff a.ll a.ll -- -I.", "neither file is C source"),
        ("layout a.h -- --bogus", "--bogus"),
        ("diff a.h a.ll", "compared only with C source"),
        ("show a.h", "only layout and diff read C"),
    ],
)
def test_bad_input(c_cli, command, message):
    files = {"a.h": PACKET, "a.ll": "", "bad.h": "int a;\nstrange b;"}
    files |= {"outer.h": '#include "bad.h"', "lost.h": '#include "no.h"'}
    status, out, err = c_cli(*command.split(), **files)
    assert (status, out) == (2, "") and message in err


def test_without_the_bindings_the_command_says_what_to_install(cli, tmp_path):
    (tmp_path / "a.h").write_text("")
    program = "import sys, typestore.cli as cli; sys.modules['clang'] = None; sys.exit(cli.main())"
    done = subprocess.run([sys.executable, "-c", program, "layout", "a.h"], capture_output=True)
    assert done.returncode == 2 and done.stderr.endswith(b"pip install 'typestore[headers]'\n")
    assert b"Traceback" not in done.stderr


def test_llvm_ir_is_read_as_that_whatever_it_is_called(cli):
    assert sizes(cli("layout", "a.c", "--json", **{"a.c": "%s = type { i8 }"})) == {"s": 1}


@pytest.mark.parametrize(
    "target", ["x86_64-linux-gnu", "arm64-apple-darwin", "x86_64-windows-msvc", "wasm32"]
)
def test_an_object_file_is_told_what_to_give(cli, target):
    run("clang-22", f"--target={target}", "-xc", "-c", "-", "-o", "a.o", input="int a;")
    for command in ("layout a.o", "diff a.o a.o", "link a.o -o out"):
        status, _, err = cli(*command.split())
        assert status == 2 and "an object file" in err and "clang -g -S -emit-llvm" in err
