"""A whole context as bytes, without loss. The format is described in docs/archive.md."""

from __future__ import annotations

from typestore.formats import files as _files
from typestore.formats.archive import decoding as _decoding
from typestore.formats.archive import encoding as _encoding
from typestore.formats.archive import frame as _frame
from typestore.types.context import Context

__all__ = ["dumps", "load", "loads", "save"]


def dumps(ctx: Context) -> bytes:
    """Every type, state and field name. The same context gives the same bytes."""
    return _frame.wrap(*_encoding.encode(ctx))


def loads(data: bytes) -> Context:
    """A new context. Raises ArchiveError for bytes that are cut, altered, newer or invalid."""
    return _decoding.decode(_frame.unwrap(data))


def save(ctx: Context, path: _files.Path) -> None:
    """Replaces the file in one step: a kill or a full disk leaves the old one whole.

    Raises PermissionError for a read-only file, and LimitError for an archive of over 1 GiB.
    """
    data = dumps(ctx)
    _frame.check_loadable(data)
    _files.replace_file(path, data)


def load(path: _files.Path) -> Context:
    """As `loads`, from a file."""
    return loads(_files.read_file(path))
