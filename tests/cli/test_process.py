"""What shows only in a real process: pipes, terminals, locales."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys

import pytest

import typestore as ts
from tests.support import ROOT
from typestore import c
from typestore.formats import archive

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
        # On a busy machine even a small command may take long enough to show its progress.
        return re.sub("\r[^\r\n]+\r(?!\n)", "", read_to_the_end(ours).decode())


def read_to_the_end(terminal):
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
    os.close(terminal)
    return shown


def test_version_and_help():
    build = "compiled" if ts.COMPILED else "pure Python"
    assert typestore("--version").stdout.decode() == f"typestore {ts.__version__} ({build})\n"
    assert b"exit status" in typestore("--help").stdout


@pytest.mark.parametrize("command", ["show", "layout"])
def test_colour_only_on_a_terminal_that_wants_it(command):
    plain = typestore(command, SERVER, env={"FORCE_COLOR": "1"}).stdout.decode()
    assert "\x1b" not in plain and "\x1b[" in on_a_terminal(command, SERVER)
    assert on_a_terminal(command, SERVER, NO_COLOR="1").replace("\r", "") == plain


@pytest.mark.parametrize("command", ["check", "link -o /dev/null"])
def test_a_terminal_gets_progress_after_a_second_and_then_a_clean_line(tmp_path, command):
    os.mkfifo(slow := tmp_path / "slow")
    ours, theirs = os.openpty()
    arguments = [*COMMAND, *command.split(), "slow"]
    with subprocess.Popen(arguments, stdout=theirs, stderr=theirs, cwd=tmp_path):
        os.close(theirs)
        shown = os.read(ours, 4096)
        slow.write_text("%a = type {}")
        shown += read_to_the_end(ours)
    assert re.match(rb"\rreading slow \(\d+\.\d s\)\r", shown)
    assert re.search(rb"s\) *\r\r {20,}\rslow: [^(]*\Z", shown)


@pytest.mark.parametrize("command", ["check c", "link c c -o out", "link c c -o out --jobs 2"])
def test_an_archive_of_c_types_opens(tmp_path, command):
    context = ts.Context()
    point = c.Record(context, "point")
    point.define([c.Member("x", c.Scalar(context, "int"))])
    archive.save(context, tmp_path / "c")
    done = typestore(*command.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_gets_no_binary():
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
    assert (no_out.returncode, no_out.stderr) == (0, b"")
    assert no_err.returncode == 0 and json.loads(no_err.stdout)["s"]["size"] == 0
    assert subprocess.run(f"{command} absent 2>&-", shell=True).returncode == 2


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


@pytest.mark.parametrize("json_flag", [[], ["--json"]])
def test_a_closed_pipe_does_not_change_the_exit_status(tmp_path, json_flag):
    cyclic = tmp_path / "cyclic"
    cyclic.write_text('!a = !llvm.struct<"a", (struct<"a">)>')
    reader, writer = os.pipe()
    os.close(reader)
    for status, *command in [
        (1, "diff", SERVER, cyclic),
        (1, "check", SERVER, SERVER, cyclic),
        (2, "check", SERVER, tmp_path / "absent"),
    ]:
        done = subprocess.run([*COMMAND, *command, *json_flag], stdout=writer, stderr=writer)
        assert done.returncode == status
    os.close(writer)


@pytest.mark.parametrize("command", ["convert --to llvm -o", "link --to llvm -o", "layout --svg"])
def test_output_to_dev_stdout_is_appended(tmp_path, command):
    name, *options = command.split()
    log = tmp_path / "log"
    log.write_bytes(b"earlier\n")
    with open(log, "ab") as appending:
        assert typestore(name, SERVER, *options, "/dev/stdout", stdout=appending).returncode == 0
    assert log.read_bytes() == b"earlier\n" + typestore(name, SERVER, *options, "-").stdout


STUCK_WORKERS = """
import gc, multiprocessing, os, sys, time
from typestore import cli
from typestore.formats import linking

def stuck(*_):
    os.write(1, b"%d %d\\n" % (os.getpid(), gc.isenabled()))
    time.sleep(30)
    os._exit(0)

multiprocessing.set_start_method("fork")
linking.read_context = stuck
cli.main(sys.argv[1:])
"""


def test_workers_pause_the_collector_and_end_with_a_killed_parent():
    arguments = ["link", SERVER, SERVER, "-o", "-", "--jobs", "2"]
    command = [sys.executable, "-c", STUCK_WORKERS, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline().split()[1] for _ in range(2)] == [b"0", b"0"]
        parent.kill()
        # The pipe ends only when every worker has closed it.
        assert parent.communicate(timeout=20)[0] == b""
