"""What a user's type checker says of a program that defines kinds."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, tool

PROGRAM = """
import typestore as ts
from typestore.kinds import Identified, Parametric

class Slice(Parametric, kind="demo.slice"):
    element: ts.Type
    bound: int | None = None

    def verify(self) -> None:
        if self.bound is not None and self.bound < 0:
            raise ts.InvalidTypeError("a slice's bound cannot be negative")

    def lower(self) -> ts.Type:
        return self.context.literal([self.context.ptr, self.context.i64])

class Enum(Identified[tuple[tuple[str, ts.Type], ...]], kind="demo.enum"):
    name: str
    args: tuple[ts.Type, ...] = ()

ctx = ts.Context()
assert Slice(ctx, ctx.i8) is Slice(ctx, element=ctx.i8, bound=None)

T = ctx.identified("T")
tree = Enum(ctx, "Tree", (T,))
tree.set_body((("leaf", T), ("node", Slice(ctx, tree))))
of_int = ts.replace([tree], {T: ctx.i32})[tree]
assert of_int is Enum(ctx, "Tree", (ctx.i32,)) and of_int.body[1][1] is Slice(ctx, of_int)

widen = {ctx.i32: ctx.i64}
wide: ts.Type = ts.replace([ctx.literal([ctx.i32])], widen)[ctx.i32]

def mistakes() -> None:
    Slice(ctx, "i8")  # wrong
    Slice(ctx, ctx.i8, size=3)  # wrong
    Slice(ctx)  # wrong
    Slice(ctx, ctx.i8).bound = 3  # wrong
    tree.set_body((("leaf", 3),))  # wrong
    tree.mutate(ctx.i8)  # wrong
"""


@pytest.mark.parametrize("checker", [["mypy", "--strict"], ["pyright"]])
@pytest.mark.no_cover
def test_it_finds_the_mistakes_and_nothing_else(checker, tmp_path):
    program = shutil.which(checker[0], path=Path(sys.executable).parent) or tool(checker[0])
    (tmp_path / "user.py").write_text(PROGRAM)
    paths = {**os.environ, "MYPYPATH": str(ROOT), "PYTHONPATH": str(ROOT)}
    subprocess.check_call([sys.executable, "user.py"], cwd=tmp_path, env=paths)
    command = [program, *checker[1:], "user.py"]
    report = subprocess.run(command, cwd=tmp_path, env=paths, capture_output=True, text=True).stdout
    found = {int(it) for it in re.findall(r"user\.py:(\d+)\S* (?:- )?error", report)}
    lines = list(enumerate(PROGRAM.split("\n"), 1))
    # Only mypy narrows a type by `is`.
    found -= {number for number, line in lines if ".body[1]" in line and checker == ["pyright"]}
    assert found == {number for number, line in lines if line.endswith("# wrong")}, report
