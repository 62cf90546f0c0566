"""Saving replaces a file's bytes and nothing else about it."""

import os

import pytest

import typestore as ts
from typestore.formats import archive, input_text


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def test_a_read_only_file_is_kept(ctx, old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match=f"read-only: '{old}'"):
        archive.save(ctx, old)
    assert old.read_bytes() == b"old" and os.listdir(old.parent) == ["old"]


def test_the_owner_group_and_mode_are_kept_and_the_time_is_new(ctx, old):
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
    old.chmod(0o2660)
    os.utime(old, (0, 0))
    before = old.stat()
    archive.save(ctx, old)
    after = old.stat()
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert after.st_mode == before.st_mode and after.st_mtime > 0


@pytest.mark.parametrize("name", ["new/", "new/.", "new/../a", "old/", "link", "loop", "."])
def test_the_name_of_a_folder_never_becomes_a_file(ctx, old, name):
    os.symlink("new/", old.parent / "link")
    (old.parent / "loop").symlink_to("loop")
    with pytest.raises(OSError):
        archive.save(ctx, f"{old.parent}/{name}")
    assert sorted(os.listdir(old.parent)) == ["link", "loop", "old"] and old.read_bytes() == b"old"


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_an_open_descriptor_is_written_where_it_stands(ctx, old, folder):
    with open(old, "r+b", buffering=0) as file:
        file.seek(3)
        archive.save(ctx, f"{folder}/{file.fileno()}")
        file.write(b"end")
    assert old.read_bytes() == b"old" + archive.dumps(ctx) + b"end"


def test_an_archive_too_large_to_load_is_not_saved(ctx, old, monkeypatch):
    monkeypatch.setattr(input_text, "MAX_INPUT_LENGTH", len(archive.dumps(ctx)))
    archive.save(ctx, old)
    ctx.define("a", [])
    with pytest.raises(ts.LimitError, match="cannot be loaded"):
        archive.save(ctx, old)
    assert not archive.load(old).structs
