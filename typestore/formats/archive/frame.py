"""The outside of an archive, which every version shares.

It is 8 bytes of magic, the version in 4 bytes and the content's length in 8 (both little-endian),
the content, and the big-endian XXH3-64 of all that comes before.
"""

from __future__ import annotations

import re
import struct

from xxhash import xxh3_64_digest

from typestore.errors import ArchiveError, LimitError
from typestore.formats import input_text

# As in PNG, the high bit and the line ends show at once when a transfer has treated it as text.
MAGIC = b"\x89TYPES\r\n"
VERSION = 3

# What is left of the magic once a shell has taken it for text, and saved it as UTF-8 or UTF-16.
_RECODED = re.compile(
    rb"[\x80-\xff]{1,6}TYPES|\?TYPES|\xff\xfe(?:[\x80-\xff].|.[^\0])T\0Y\0P\0E\0S\0", re.DOTALL
)
_HEADER = struct.Struct("<8sIQ")
_CHECKSUM_SIZE = 8


def is_archive(data: bytes) -> bool:
    """Whether the bytes are meant as an archive, however damaged."""
    return bool(data) and (MAGIC.startswith(data[:6]) or bool(_RECODED.match(data)))


def wrap(content: bytes, version: int) -> bytes:
    covered = _HEADER.pack(MAGIC, version, len(content)) + content
    return covered + xxh3_64_digest(covered)


def check_loadable(data: bytes) -> None:
    """Called before an archive goes to a file, since no larger file is ever read."""
    if len(data) > input_text.MAX_INPUT_LENGTH:
        raise LimitError(
            f"the archive would have {len(data):,} bytes, and a file of over 1 GiB cannot be "
            "loaded; split the context"
        )


def unwrap(data: bytes) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"an archive must be bytes, not {type(data).__name__}")
    data = bytes(data)
    if not MAGIC.startswith(data[: len(MAGIC)]):
        if is_archive(data):
            raise ArchiveError(
                "the archive has been altered, as if copied in text mode or by PowerShell's `>`; "
                "write it with -o, or copy it as binary"
            )
        raise ArchiveError("this is not a typestore archive: it does not start as one")
    if len(data) < _HEADER.size:
        raise ArchiveError(
            f"the archive is cut short: its {len(data)} bytes are not a whole header"
        )
    _, version, length = _HEADER.unpack_from(data)
    end = _HEADER.size + length
    is_intact = xxh3_64_digest(memoryview(data)[:end]) == data[end:]
    if version > VERSION:
        raise ArchiveError(
            f"the archive is of version {version}, newer than this typestore reads ({VERSION}); "
            f"upgrade typestore{'' if is_intact else ', unless the file has been altered'}"
        )
    if len(data) < end + _CHECKSUM_SIZE:
        raise ArchiveError(
            f"the archive is cut short: it has {len(data):,} bytes of {end + _CHECKSUM_SIZE:,}"
        )
    if not is_intact:
        raise ArchiveError("the archive has been altered: its checksum does not match")
    if version < 1:
        raise ArchiveError("the archive is invalid: there is no version 0")
    return data[_HEADER.size : end]
