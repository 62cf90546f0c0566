"""What a release stored still opens, whole."""

import base64
import json
import pickle
import re
import zlib

import pytest

import typestore as ts
from tests import stored
from tests.sample_kinds import Enum, Slice, Tensor
from tests.support import SAMPLES
from typestore.formats import archive

VERSIONS = (1, 2, "2-layouts")
STORED = {it: json.loads((SAMPLES / f"version-{it}.json").read_text()) for it in VERSIONS}


def includes(now, then):
    """A later release may add attributes."""
    if isinstance(then, dict):
        return all(includes(now[name], it) for name, it in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    # Reading an attribute may make types.
    return now == then or all(str(it).startswith("<Context of") for it in (now, then))


def values(version):
    """The samples also hold classes, functions and methods, which a pickle only names."""
    names = STORED[version]["pickles"]
    return [it for it in names if not re.search(r"^typestore\.|method|the class of", it)]


@pytest.mark.parametrize(("version", "name"), [(at, it) for at in STORED for it in values(at)])
def test_a_stored_pickle(version, name):
    data, shown = STORED[version]["pickles"][name]
    thing = pickle.loads(zlib.decompress(base64.b64decode(data)))
    assert includes(stored.seen(thing), shown), (stored.seen(thing), shown)
    if name in STORED[version].get("fingerprints", ()):
        assert ts.fingerprint(thing).hex() == STORED[version]["fingerprints"][name]
    assert stored.seen(pickle.loads(pickle.dumps(thing))) == stored.seen(thing)


def test_fingerprints_and_hash_keys_keep_their_values():
    assert stored.hashes() == STORED[1]["hashes"] == STORED[2]["hashes"]


def test_a_context_of_built_in_kinds_is_written_as_version_1():
    data = (SAMPLES / "version-1.tsa").read_bytes()
    assert archive.dumps(archive.loads(data)) == data


def test_an_archive_and_a_pickle_of_version_2():
    ctx = archive.load(SAMPLES / "version-2.tsa")
    unpickled = pickle.loads((SAMPLES / "version-2.pickle").read_bytes())
    tree = Enum(ctx, "Tree", (ctx.i32,))
    assert tree.body == (("leaf", ctx.i32), ("node", Slice(ctx, tree, 2)))
    assert ctx.structs["S"].body == (tree, Tensor(ctx, ctx.f32, (4, None, -1, True, "é")))
    assert [Enum(ctx, name).state.name for name in ("later", "never")] == ["DECLARED", "OPAQUE"]
    assert ts.equivalent(unpickled, tree) and unpickled.context.stats() == ctx.stats()
    assert ts.fingerprint(tree).hex() == "171b8fcfafd320258f9ecd292a61befa"
