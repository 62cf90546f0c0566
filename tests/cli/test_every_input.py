"""Every command on every kind of input."""

import json

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Enum, Tensor
from tests.support import ROOT, run
from typestore import c, debuginfo
from typestore.formats import archive, llvm, mlir

SERVER = ROOT / "examples/server.ll"
X86 = ("--target", "x86_64-linux-gnu")


def c_archive(members="a b", scalar="int", held=False, member=None, **attributes):
    ctx = ts.Context()
    outer, inner = c.Record(ctx, "outer"), c.Record(ctx, "inner")
    if members:
        own = [c.Member(it, c.Scalar(ctx, scalar), **(member or {})) for it in members.split()]
        inner.define([c.Member("up", c.Pointer(ctx, outer)), *own], **attributes)
        outer.define([c.Member("items", c.Array(ctx, inner, 2))])
    if held:
        ctx.define("holder", [outer, ctx.pointer(inner)])
    return archive.dumps(ctx)


def users_archive(bits=32):
    ctx = ts.Context()
    alias, enum = Alias(ctx, "word"), Enum(ctx, "option")
    alias.set_body(ctx.integer(bits))
    enum.set_body((Box(ctx, alias), ctx.pointer(enum)))
    ctx.define("holder", [enum])
    ctx.define("unsized", [Tensor(ctx, ctx.f32), ctx.pointer(Alias(ctx, "declared"))])
    return archive.dumps(ctx)


def server(with_debug_types=False):
    ctx = ts.Context()
    llvm.parse_module(ctx, SERVER.read_text())
    if with_debug_types:
        debuginfo.parse_llvm(ctx, SERVER.read_text())
    return ctx


def cyclic():
    ctx = ts.Context()
    ctx.identified("loop").set_body([ctx.identified("loop")])
    return archive.dumps(ctx)


INPUTS = {
    "llvm": SERVER.read_bytes,
    "bitcode": lambda: run("llvm-as-22", SERVER, "-o", "-"),
    "mlir": lambda: mlir.format_module(server().structs.values()),
    "empty": bytes,
    "archive": lambda: archive.dumps(server()),
    "debug archive": lambda: archive.dumps(server(True)),
    "cyclic archive": cyclic,
    "C": c_archive,
    "C in a struct": lambda: c_archive(held=True),
    "user's kinds": users_archive,
}
COMMANDS = ["show a", "show a --json", "graph a -o-", "check a", "link a a -o out", "link a b -o-"]
COMMANDS += [f"convert a --to {it} -o out" for it in ("llvm", "mlir", "spirv", "archive")]
COMMANDS += ["convert a --to c --target wasm32 -o out", "convert a --to c -o out"]
COMMANDS += [
    f"{start} {option}"
    for start in ("layout a", "layout a --svg out", "diff a a", "diff a b", "diff b a")
    for option in ("", "--json", "--source", "--target std430", "--target avr")
]


@pytest.mark.parametrize("kind", INPUTS)
def test_no_command_crashes(cli, kind):
    cli("check", "a", a=INPUTS[kind](), b="%holder = type { i8 }")
    for command in COMMANDS:
        status, out, err = cli(*command.split())
        assert "Traceback" not in err, command + err
        assert (status == 2) == ("error: " in err), command
        assert status != 1 or (out and command.startswith(("check", "diff a b", "diff b a")))
    assert cli("diff", "a", "a")[:2] == (0, "")


def test_a_crash_is_not_taken_for_a_finding(cli, monkeypatch):
    data = users_archive()
    monkeypatch.setattr(Alias, "lower", lambda self: {}["missing"])
    status, _, err = cli("diff", "a", "a", *X86, a=data)
    assert status == 2 and "missing" in err


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"members": "b a"}, "member b: offset 12 -> 8"),
        ({"members": "a"}, "member b removed"),
        ({"members": "a b c"}, "member c added"),
        ({"scalar": "unsigned int"}, "member a: type int -> unsigned int"),
        ({"member": {"bits": 3}}, "member a: size 4 -> 3 bits"),
        ({"member": {"align": 8}}, "member a: align unset -> 8"),
        ({"packed": True}, "packed False -> True"),
        ({"align": 32}, "align unset -> 32"),
        ({"pack": 2}, "pack unset -> 2"),
    ],
)
def test_diff_finds_each_change_to_a_c_record(cli, change, line):
    files = {"a": c_archive(held=True), "b": c_archive(held=True, **change)}
    status, out, _ = cli("diff", "a", "b", "--json", *X86, **files)
    changed = json.loads(out)["changed"]
    assert status == 1 and set(changed) == {"holder", "struct inner", "struct outer"}
    assert line in "".join(changed["struct inner"])
    assert changed["struct outer"][-1].endswith("holds struct inner, which changed")


def test_diff_finds_c_records_that_come_and_go(cli):
    assert cli("diff", "a", "b", a="", b=c_archive())[:2] == (
        1,
        "added struct outer\nadded struct inner\n",
    )
    assert cli("diff", "b", "a").out == "removed struct outer\nremoved struct inner\n"
    assert (
        "changed struct inner\n  body defined -> missing"
        in cli("diff", "b", "a", a=c_archive("")).out
    )


def test_diff_finds_a_change_to_a_users_type(cli):
    status, out, _ = cli("diff", "a", "b", *X86, a=users_archive(), b=users_archive(16))
    assert status == 1 and "changed %holder" in out and "'word'>\n  size 4 -> 2" in out
    # Both are held in four bytes.
    assert "'word'>\n  has another body" in cli("diff", "a", "b", *X86, b=users_archive(31)).out


def test_a_triple_in_place_of_a_data_layout_is_an_error(cli):
    status, _, err = cli("layout", "a", a='target datalayout = "s390x"\n%s = type { i8 }')
    assert (status, err.count("\n")) == (2, 1) and "'s390x' is no data layout" in err


def test_show_asks_for_a_target_only_for_a_struct_that_depends_on_one(cli):
    assert cli("show", "a", a=c_archive()).status == 0
    status, _, err = cli("show", "a", a=c_archive(held=True))
    assert status == 2 and "give --target" in err and "layout=" not in err
