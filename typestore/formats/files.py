"""Reads a file within the size limit, and replaces one so that no failure leaves half of it."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import stat
from typing import BinaryIO

from typestore.formats.input_text import MAX_INPUT_LENGTH, check_input_length

Path = str | os.PathLike[str]

_CHUNK = 2**24
_MAX_LINKS = 64
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")


def read_file(path: Path) -> bytes:
    with open(os.fspath(path), "rb") as file:
        check_input_length(os.fstat(file.fileno()).st_size)
        return read_stream(file)


def read_stream(stream: BinaryIO) -> bytes:
    chunks, length = [], 0
    while length <= MAX_INPUT_LENGTH and (chunk := stream.read(_CHUNK)):
        chunks.append(chunk)
        length += len(chunk)
    check_input_length(length)
    return b"".join(chunks)


def replace_file(path: Path, data: bytes) -> None:
    """Writes a new file and renames it, so that the path holds the old bytes or all of the new.

    A device, a pipe or an open descriptor such as /dev/stdout is written to, and not replaced.
    """
    try:
        old = os.stat(os.fspath(path))
    except FileNotFoundError:
        old = None
    try:
        target = _follow_links(os.fsdecode(path))
        if (descriptor := descriptor_named(target)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif old is not None and (not stat.S_ISREG(old.st_mode) or os.path.islink(target)):
            # The only link that is left at this point is a descriptor of another process.
            with open(target, "ab") as stream:
                stream.write(data)
        else:
            _replace_regular_file(target, old, data)
    except OSError as error:
        if error.errno is None:
            raise
        # The user knows the file by the name that they gave.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def descriptor_named(path: str) -> int | None:
    """The open file of this process that a path stands for: 1 for /dev/stdout, 3 for /dev/fd/3."""
    found = _match_descriptor(_follow_links(path))
    is_ours = found and found["process"] in (None, str(os.getpid()))
    return int(found["number"]) if found and is_ours else None


def _match_descriptor(path: str) -> re.Match[str] | None:
    folder, name = os.path.split(path)
    return _DESCRIPTOR.fullmatch(f"{os.path.realpath(folder)}/{name}")


def _follow_links(path: str) -> str:
    """Unlike realpath, this stops at a descriptor, and leaves `missing/` as it is."""
    for _ in range(_MAX_LINKS):
        if not os.path.islink(path) or _match_descriptor(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return path


def _replace_regular_file(path: str, old: os.stat_result | None, data: bytes) -> None:
    # A rename needs no permission on the file itself, and root needs none at all.
    if old is not None and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "Permission denied: the file is read-only")
    temporary = os.path.join(os.path.dirname(path), f".typestore-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old is not None:
                _copy_owner(old, temporary)
                shutil.copystat(path, temporary)
                os.utime(temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def _copy_owner(old: os.stat_result, path: str) -> None:
    """Only root can give a file away, but any member of its group can keep the group."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
