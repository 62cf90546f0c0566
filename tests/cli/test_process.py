"""What shows only in a real process: pipes, terminals, locales."""

import contextlib
import json
import os
import shlex
import subprocess
import sys

import pytest

import typestore as ts
from tests.support import ROOT

COMMAND = [sys.executable, "-m", "typestore"]
SERVER = ROOT / "examples/server.ll"


def typestore(*arguments, env=(), **options):
    options.setdefault("stdout", subprocess.PIPE)
    environment = {**os.environ, **dict(env)}
    return subprocess.run(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, env=environment, **options
    )


def on_a_terminal(*arguments, **env):
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", **env}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_version_and_help():
    build = "compiled" if ts.COMPILED else "pure Python"
    assert typestore("--version").stdout.decode() == f"typestore {ts.__version__} ({build})\n"
    assert b"exit status" in typestore("--help").stdout


@pytest.mark.parametrize("command", ["show", "layout"])
def test_colour_only_on_a_terminal_that_wants_it(command):
    plain = typestore(command, SERVER, env={"FORCE_COLOR": "1"}).stdout.decode()
    assert "\x1b" not in plain and "\x1b[" in on_a_terminal(command, SERVER)
    assert on_a_terminal(command, SERVER, NO_COLOR="1").replace("\r", "") == plain


def test_a_terminal_gets_progress_and_no_binary(tmp_path):
    assert "linking" in on_a_terminal("link", SERVER, "-o", tmp_path / "out")
    assert "is binary" in on_a_terminal("convert", SERVER, "--to", "archive")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    done = typestore("show", SERVER, stdout=writer, env={"PYTHONUNBUFFERED": unbuffered})
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    with open("/dev/full", "wb") as full:
        done = typestore("show", SERVER, stdout=full, env={"PYTHONUNBUFFERED": unbuffered})
    assert (done.returncode, done.stderr) == (
        2,
        b"typestore: error: the output: No space left on device\n",
    )


def test_closed_streams(tmp_path):
    (tmp_path / "a").write_text("%s = type {}")
    command = shlex.join([*COMMAND, "layout", str(tmp_path / "a"), "--json"])
    no_out, no_err = (
        subprocess.run(f"{command} {it}", shell=True, capture_output=True) for it in (">&-", "2>&-")
    )
    assert (no_out.returncode, no_out.stderr.count(b"\n")) == (0, 1)
    assert no_err.returncode == 0 and json.loads(no_err.stdout)["s"]["size"] == 0


def test_standard_input_an_empty_file_and_a_locale_that_is_not_utf_8(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    text = '%"größe" = type { i8 }\r\n'.encode("utf-16")
    done = typestore("layout", "-", "größe", input=text, env=ascii_only)
    assert done.returncode == 0 and done.stdout.startswith(b"gr\\xf6\\xdfe: 1 byte,")
    odd = os.fsencode(tmp_path) + b"/-a b\xff.mlir"
    open(odd, "wb").close()
    done = typestore("show", odd, env=ascii_only)
    assert (done.returncode, done.stdout) == (
        0,
        b"",
    ) and b"\\xff.mlir defines no structs" in done.stderr


def test_jobs_change_nothing_in_the_result(tmp_path):
    paths = [tmp_path / f"{number}.ll" for number in range(5)]
    for number, path in enumerate(paths):
        path.write_text(f"%a = type {{ [2 x i{number % 3 + 1}], %a* }}")
    outputs = [
        typestore(
            "link", *paths, "-", "-o", "-", "--to", "archive", "--jobs", jobs, input=b"%a = type {}"
        ).stdout
        for jobs in ("1", "3")
    ]
    assert outputs[0] == outputs[1] and b'"a.3"' in outputs[0]
    paths[3].write_text("\n?")
    done = typestore("link", *paths, "-o", "-", "--jobs", "2")
    assert done.returncode == 2 and b"3.ll:2:1: expected" in done.stderr
