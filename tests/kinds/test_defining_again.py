"""A class that is defined again, as by a notebook's cell that runs twice."""

import pickle

import pytest

import typestore as ts
from typestore.formats import archive
from typestore.kinds import Identified, Parametric


def define(base=Identified, fields=("name",), **namespace):
    namespace |= {"__module__": __name__, "__annotations__": dict.fromkeys(fields, object)}
    return type(base)("Again", (base,), namespace, kind="test.again")


def assert_is_not_saved(ctx, tmp_path):
    path = tmp_path / "old.types"
    path.write_bytes(b"before")
    for save in (archive.dumps, pickle.dumps, lambda it: archive.save(it, path)):
        with pytest.raises(ts.ArchiveError, match="an earlier definition of Again"):
            save(ctx)
    assert path.read_bytes() == b"before"


def test_each_class_keeps_its_own_types_and_methods(ctx, x86):
    old = define(lower=lambda self: ctx.i8)(ctx, "a")
    assert x86.alloc_size(old) == 1
    again = define(lower=lambda self: ctx.i64)
    new = again(ctx, "a")
    assert type(new) is again and type(old)(ctx, "a") is old
    assert (x86.alloc_size(old), x86.alloc_size(new), ts.verify(ctx)) == (1, 8, [])


@pytest.mark.parametrize("bodies", [(1, 2), (1, 1), (1, None), (None, 1), (None, None)])
def test_two_types_of_one_key_are_not_saved(ctx, tmp_path, bodies):
    for body in bodies:
        made = define()(ctx, "a")
        if body is not None:
            made.set_body(body)
    assert_is_not_saved(ctx, tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"base": Parametric},
        {"fields": ("title",)},
        {"fields": ()},
        {"fields": ("name", "signed"), "signed": True},
        {"verify": lambda self: 1 / 0},
    ],
)
def test_a_type_that_the_new_class_would_not_make_is_not_saved(ctx, tmp_path, change):
    define()(ctx, "a")
    define(**change)
    assert_is_not_saved(ctx, tmp_path)


def test_types_of_both_classes_are_saved_if_they_load_as_they_are(ctx):
    old = define()(ctx, "old")
    again = define()
    old.set_body(again(ctx, "new"))
    loaded = archive.loads(archive.dumps(ctx))
    assert loaded.stats() == ctx.stats() and again(loaded, "old").body is again(loaded, "new")
