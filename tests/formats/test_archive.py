import errno
import io
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
from copy import deepcopy

import pytest
from hypothesis import given

import typestore as ts
from tests.graph.graphs import tangles
from tests.support import SAMPLES, described, read
from typestore import strategies
from typestore.formats import archive, llvm
from typestore.formats.archive import frame

CONTEXTS = strategies.contexts() | tangles(self_holding=True)


def test_a_name_table_is_pickled_and_copied_as_a_view_of_its_context(ctx):
    point = ctx.define("Point", [ctx.f32])
    table, twin = pickle.loads(pickle.dumps((ctx.structs, point)))
    assert list(table.items()) == [("Point", twin)] and table is twin.context.structs
    assert deepcopy(ctx.structs) is ctx.structs


@given(CONTEXTS)
def test_an_archive_loses_nothing(ctx):
    data = archive.dumps(ctx)
    copy = archive.loads(data)
    assert (described(copy), copy.stats()) == (described(ctx), ctx.stats())
    assert archive.dumps(copy) == archive.dumps(ctx) == data


@given(strategies.types(), strategies.structs())
def test_a_pickle_keeps_sharing_within_each_context(one, other):
    reached = list(ts.walk(one))
    types, context, struct, key, fields = pickle.loads(
        pickle.dumps((reached, one.context, other, other.get_as_key(), other.fields))
    )
    assert context is not one.context and struct.context is not context
    assert list(ts.walk(types[-1])) == types and all(t.context is context for t in types)
    assert ts.equivalent(types[-1], one) and described(context) == described(one.context)
    assert struct.context.get(key) is struct and key.hash_key() == other.get_as_key().hash_key()
    assert fields == struct.fields and [it.name for it in fields] == [
        it.name for it in other.fields
    ]


def test_an_unfinished_field_and_an_error_pickle(ctx, x86):
    builder = ts.StructBuilder(ctx, "s")
    builder.add(ctx.i8)
    field = pickle.loads(pickle.dumps(builder.add(ctx.i32)))
    assert x86.offset_of(field.struct, [0, field]) == 4
    with pytest.raises(ts.ParseError) as caught:
        read("\n ?")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.line, error.column) == (str(caught.value), 2, 2)


def test_a_type_made_after_its_context_was_pickled_is_not_mistaken(ctx):
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.dump(ctx.i8)
    pickler.dump(ctx.integer(77))
    unpickler = pickle.Unpickler(io.BytesIO(stream.getvalue()))
    assert unpickler.load().width == 8
    with pytest.raises(ts.ArchiveError, match="new Pickler"):
        unpickler.load()


def test_version_1_still_opens():
    ctx = archive.load(SAMPLES / "version-1.tsa")
    assert llvm.format_definitions(ctx.structs.values()) == (SAMPLES / "version-1.ll").read_text()
    assert [field.name for field in ctx.structs["List"].fields] == ["head", None, "tail"]
    assert [ctx.structs[name].state.name for name in ("declared", "marked")] == [
        "DECLARED",
        "OPAQUE",
    ]
    struct, pointer, key, field, unfinished, layout, composite = pickle.loads(
        (SAMPLES / "version-1.pickle").read_bytes()
    )
    assert (struct.body[2], struct.context.get(key), struct.field("tail")) == (
        pointer,
        struct,
        field,
    )
    assert layout.offset_of(unfinished.struct, [0, unfinished]) == 0
    assert [member.name for member in composite.members] == ["head", "_1", "tail"]
    assert composite.is_recursive and composite.context.stats() == ctx.stats()


def test_version_3_has_a_target():
    data = (SAMPLES / "version-3.tsa").read_bytes()
    ctx = archive.loads(data)
    target = archive.target_of(ctx)
    assert target == ts.DataLayout.for_target("wasm32-wasip1") and archive.dumps(ctx) == data
    assert target.struct_layout(ctx.structs["Node"]).offsets == (0, 4, 8)


@pytest.mark.parametrize("stored", ["null", '"ab"', "[1,null]", '["e"]'])
def test_a_malformed_target(ctx, stored):
    content = frame.unwrap(archive.dumps(ctx, layout=ts.DataLayout("e-p:32:32")))
    content = content.replace(b'["e-p:32:32",null]', stored.encode().ljust(18))
    with pytest.raises(ts.ArchiveError, match="its target is malformed"):
        archive.loads(frame.wrap(content, 3))


def test_any_cut_and_any_changed_byte_is_seen():
    data = archive.dumps(read("%a = type { i8, %a* }"))
    for at in range(len(data)):
        with pytest.raises(ts.ArchiveError, match="cut short"):
            archive.loads(data[:at])
        with pytest.raises(ts.ArchiveError, match="altered" if at >= 20 else None):
            archive.loads(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
    for wrong, message in [
        (data + b"\0", "altered"),
        (data.replace(b"\r\n", b"\n"), "text mode"),
        (b"%a = type {}", "not a typestore archive"),
        (frame.wrap(b"", 4), r"version 4, newer .* upgrade typestore$"),
        (frame.wrap(b"", 0), "no version 0"),
    ]:
        with pytest.raises(ts.ArchiveError, match=message):
            archive.loads(wrong)
    with pytest.raises(TypeError):
        archive.loads("text")


def forged(words=(0, 0, 1, 1), **changes):
    index = {"names": ["s"], "states": "d", "fields": [], "shapes": [["integer", 8]]}
    text = json.dumps(index | {"distinct": [], "table": 1} | changes).encode()
    return frame.wrap(struct.pack(f"<Q{len(text)}s{len(words)}I", len(text), text, *words), 1)


def test_the_documented_layout_is_read():
    assert llvm.format_body(archive.loads(forged()).structs["s"]) == "{ i8 }"


@pytest.mark.parametrize(
    "data",
    [
        *(
            forged(words)
            for words in [(0, 0, 1, 9), (9, 0, 1, 1), (0, 0, 2**32 - 1, 1), (0, 1, 1), (0, 0, 0, 0)]
        ),
        *(forged(table=count) for count in (10**18, "1", None)),
        *(
            forged(shapes=[shape])
            for shape in (["special", "void"], ["integer", 0], ["float", "x"], [], 3)
        ),
        *(
            forged(shapes=[["debug", *rest]])
            for rest in (["tuple"], ["DICompositeType"], ["a)"], ["a", "b", "word", "!"])
        ),
        *(forged(names=names) for names in (["s", "s"], [1], "s", ["\ud800"])),
        *(forged(fields=[entry]) for entry in ([0, ["a", "b"]], [-1, ["a"]], [5, []], [0, [7]])),
        forged((0, 0, 2, 1, 1), fields=[[0, ["a", "a"]]]),
        forged(states="x"),
        forged(distinct=[[0, True]]),
        *(
            frame.wrap(struct.pack("<Q", len(it)) + it, 1)
            for it in (b"{}", b"[" * 100_000, b"\xff")
        ),
        frame.wrap(struct.pack("<Q", 2**63), 1),
        frame.wrap(b"", 1),
    ],
    ids=lambda _: "",
)
def test_wrong_content_under_a_right_checksum(data):
    with pytest.raises(ts.ArchiveError, match="content is invalid"):
        archive.loads(data)


def test_save_keeps_the_mode_and_follows_a_link(ctx, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    archive.save(ctx, link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert archive.load(link).stats() == ctx.stats()


def test_a_full_disk_leaves_the_old_file(ctx, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "types"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space left on device: '{path}'"):
        archive.save(ctx, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


KILLED_AT_STEP = """
import itertools, os, signal, sys
import typestore as ts
from typestore.formats import archive, files

def die_at(step):
    steps = itertools.count()
    def trace(frame, event, _):
        if frame.f_code.co_filename == files.__file__ and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace
    sys.settrace(trace)

for step in itertools.count():
    path = f"{sys.argv[1]}/{step}"
    with open(path, "wb") as old:
        old.write(b"old")
    if os.fork() == 0:
        die_at(step)
        archive.save(ts.Context(), path)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and SIGKILL")
def test_a_kill_at_any_step_leaves_the_old_file_or_the_new(ctx, tmp_path):
    subprocess.check_call([sys.executable, "-c", KILLED_AT_STEP, tmp_path])
    contents = [path.read_bytes() for path in tmp_path.glob("[0-9]*")]
    assert len(contents) > 10 and set(contents) == {b"old", archive.dumps(ctx)}
