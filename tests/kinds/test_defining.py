"""Kinds of the user's own: their keys, bodies and refusals."""

import enum
import pickle
import subprocess
import sys
from typing import ClassVar

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Enum, Slice, Tensor
from tests.support import ROOT
from typestore.formats import archive
from typestore.kinds import Cache, Identified, Parametric


class Checked(Identified[int], kind="test.checked"):
    """Its `verify` makes types, and then refuses a negative key or body."""

    number: int
    calls: ClassVar[list] = []

    def verify(self):
        self.calls.append(self.body)
        self.context.array(self.context.pointer(self), 2)
        self.context.define(f"made by {self.number} and {self.body}", [self])
        if self.number < 0 or (self.body or 0) < 0:
            raise KeyError("negative")


def test_every_way_to_write_a_key_gives_one_type(ctx):
    class Count(enum.IntEnum):
        FOUR = 4

    assert Slice(ctx, ctx.i8) is Slice(ctx, element=ctx.i8, bound=None) is Slice(ctx, ctx.i8, None)
    assert Slice(ctx=ctx, element=ctx.i8, bound=Count.FOUR) is Slice(ctx, ctx.i8, 4)
    assert Tensor(ctx, ctx.i8, [1, [2]]) is Tensor(ctx, ctx.i8, (1, (2,)))
    assert Tensor(ctx, ctx.i8, [1, [2]]).shape == (1, (2,))


def test_values_that_python_finds_equal_differ(ctx):
    deep = lambda it: ((((((it,),),),),),)  # noqa: E731
    values = [True, 1, False, 0, "", None, (), ((),), "1", (True,), (1,), deep(1), deep(True)]
    made = [Tensor(ctx, ctx.i8, it) for it in values]
    assert len({*made}) == len({*map(ts.fingerprint, made)}) == len({*map(str, made)}) == 13
    assert made == [Tensor(ctx, ctx.i8, it) for it in values]
    assert repr([it.shape for it in pickle.loads(pickle.dumps(made))]) == repr(values)
    one = Enum(ctx, "one")
    assert one.mutate((1,)) and not one.mutate((True,))


def test_match_str_and_stats(ctx):
    match Slice(ctx, ctx.array(ctx.i8, 3), 4):
        case Slice(ts.ArrayType(ts.IntegerType(width), count), bound):
            assert (width, count, bound) == (8, 3, 4)
        case _:
            pytest.fail("no match")
    assert str(ctx.literal([Slice(ctx, ctx.i8)])) == "{ test.slice<i8, None> }"
    assert repr(Enum(ctx, "\x1b")) == r"<Enum test.enum<'\x1b', ()>>"
    assert (ctx.stats()["test.slice"], ctx.stats()["test.enum"]) == (2, 1)


def test_children_are_the_key_s_and_then_the_body_s(ctx):
    tree = Enum(ctx, "tree", (ctx.i8,))
    assert (tree.children, tree.body, tree.state.name) == ((ctx.i8,), None, "DECLARED")
    tree.set_body([["a", ctx.i16], ["b", tree]])
    assert tree.children == (ctx.i8, ctx.i16, tree) and tree.body[1] == ("b", tree)
    with pytest.raises(ts.RedefinitionError, match=r"already has the body \(\('a', i16\)"):
        tree.set_body(())


def test_verify_runs_once_for_a_key_and_once_for_a_body(ctx):
    Checked.calls.clear()
    for _ in range(2):
        Checked(ctx, 1).set_body(5)
    assert not Checked(ctx, 1).mutate(-1) and Checked.calls == [None, 5]


def test_a_verify_that_raises_changes_nothing(ctx):
    declared = Checked(ctx, 1)
    before = archive.dumps(ctx)
    for refused in (lambda: Checked(ctx, -1), lambda: declared.set_body(-1)):
        with pytest.raises(KeyError, match="negative"):
            refused()
        assert archive.dumps(ctx) == before
    assert declared.mutate(2)


def test_a_refused_type_that_got_out_can_be_used_for_nothing(ctx):
    class Leaky(Parametric, kind="test.leaky"):
        def verify(self):
            raise KeyError(self)

    with pytest.raises(KeyError) as caught:
        Leaky(ctx)
    (leaked,) = caught.value.args
    for use in (ctx.pointer, lambda it: Slice(ctx, it), lambda it: ts.link(ts.Context(), it)):
        with pytest.raises(ts.InvalidTypeError, match="failed"):
            use(leaked)


def test_verify_must_raise_and_not_answer(ctx):
    class Answering(Parametric, kind="test.answering"):
        def verify(self):
            return False

    with pytest.raises(TypeError, match="returned a bool; it must return None"):
        Answering(ctx)


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (1.5, TypeError, "the field 'shape' of Tensor must be a Type, .* not float"),
        ((1, [b""]), TypeError, r"item \[1\]\[0\] of the field 'shape' .* not bytes"),
        ({1}, TypeError, "not set"),
        ((ts.Context().i8,), ts.ContextMismatchError, r"item \[0\] of the field 'shape'"),
    ],
)
def test_a_bad_value_is_named(ctx, value, error, message):
    before = ctx.stats()
    with pytest.raises(error, match=message):
        Tensor(ctx, ctx.i8, value)
    assert ctx.stats() == before
    with pytest.raises(error, match=r"the body of test\.enum<'e', \(\)>"):
        Enum(ctx, "e").set_body(value)
    assert Enum(ctx, "e").body is None


def test_a_value_that_is_endless_or_huge_is_refused_at_once(ctx):
    looped, doubled = [], (1,)
    looped.append(looped)
    for _ in range(60):
        doubled = (doubled, doubled)
    for value in (looped, doubled):
        with pytest.raises(ts.LimitError, match="hold some of it in a type of its own"):
            Tensor(ctx, ctx.i8, value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ctx: Slice(ctx), "got no 'element'"),
        (lambda ctx: Slice(ctx, ctx.i8, 1, 2), "got 4 arguments"),
        (lambda ctx: Slice(ctx, ctx.i8, element=ctx.i8), "got 'element' twice"),
        (lambda ctx: Slice(ctx, ctx.i8, size=1), "has no field 'size'"),
        (lambda ctx: Slice(ctx.i8, 1), "the first argument of Slice"),
        (lambda ctx: Slice(ctx.i8), "the first argument of Slice"),
        (lambda ctx: Parametric(ctx), "can only be a base class"),
    ],
)
def test_a_wrong_call(ctx, call, message):
    Slice(ctx, ctx.i8), Slice(ctx, ctx.i8, 1)
    with pytest.raises(TypeError, match=message):
        call(ctx)


@pytest.mark.parametrize(
    ("kind", "namespace", "error", "message"),
    [
        *[
            ("test.bad", {"__annotations__": {name: int}}, TypeError, f"a field called '{name}'")
            for name in ("body", "context", "children", "lower", "_private", "ctx")
        ],
        ("test.bad", {"__annotations__": {"a": int, "b": int}, "a": 1}, TypeError, "no default"),
        ("test.bad", {"__eq__": lambda a, b: True}, TypeError, "cannot define __eq__"),
        ("test.bad", {"__hash__": lambda a: 0}, TypeError, "cannot define __hash__"),
        ("test.bad", {"__post_init__": print}, TypeError, "check the fields in verify"),
        *[
            ("test.bad", {name: print}, TypeError, f"cannot define {name}: every type has")
            for name in ("children", "is_sized", "_verify", "_pieces", "_place", "_values")
        ],
        ("test.slice", {}, ts.InvalidTypeError, r"taken by tests\.sample_kinds\.Slice"),
        ("array", {}, ts.InvalidTypeError, "must have a dot"),
        (3, {}, TypeError, "must be a str"),
    ],
)
def test_a_wrong_class(kind, namespace, error, message):
    with pytest.raises(error, match=message):
        type(Parametric)("Bad", (Parametric,), {"__module__": __name__, **namespace}, kind=kind)


def test_a_mixin_cannot_replace_what_every_type_has():
    class Tree:
        children = ()

    with pytest.raises(TypeError, match="cannot define children"):

        class Bad(Tree, Parametric, kind="test.bad"):
            pass


def test_a_class_may_be_defined_again_and_gain_a_field(ctx):
    class Cell(Parametric, kind="test.cell"):
        width: int

    data = archive.dumps(Cell(ctx, 8).context)

    class Cell(Parametric, kind="test.cell"):
        width: int
        signed: bool = True

    loaded = archive.loads(data)
    Cell(loaded, 8, True)
    assert loaded.stats()["test.cell"] == 1


def test_an_archive_names_a_kind_that_is_not_defined(ctx):
    script = (
        "import sys; from typestore.formats import archive; archive.loads(sys.stdin.buffer.read())"
    )
    data = archive.dumps(Alias(ctx, "a").context)
    done = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True, cwd=ROOT)
    assert b"ArchiveError" in done.stderr and b"'test.alias'" in done.stderr


def test_a_cache_forgets_what_a_failed_call_kept(ctx):
    cache = Cache()

    class Keeping(Parametric, kind="test.keeping"):
        is_valid: bool

        def verify(self):
            cache.keep(ctx, self.is_valid, ctx.fresh("kept"))
            assert self.is_valid

    with pytest.raises(AssertionError):
        Keeping(ctx, False)
    Keeping(ctx, True)
    assert cache.of(ctx) == {True: ctx.structs["kept"]}
