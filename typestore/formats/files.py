"""Reads a file within the size limit, and replaces one so that no failure leaves half of it."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import BinaryIO

from typestore.formats.source import MAX_SOURCE_LENGTH, check_source_length

Path = str | os.PathLike[str]

_CHUNK = 2**24


def read_file(path: Path) -> bytes:
    with open(os.fspath(path), "rb") as file:
        check_source_length(os.fstat(file.fileno()).st_size)
        return read_stream(file)


def read_stream(stream: BinaryIO) -> bytes:
    chunks, length = [], 0
    while length <= MAX_SOURCE_LENGTH and (chunk := stream.read(_CHUNK)):
        chunks.append(chunk)
        length += len(chunk)
    check_source_length(length)
    return b"".join(chunks)


def replace_file(path: Path, data: bytes) -> None:
    """Writes beside the file and renames, so that it holds the old bytes or all of the new."""
    try:
        mode = os.stat(os.fspath(path)).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        # A device or a pipe, such as /dev/stdout, must be written and not replaced.
        with open(path, "wb") as device:
            device.write(data)
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".typestore-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno is not None:
            # The user knows the file by the name that they gave.
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
