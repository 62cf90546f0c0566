"""A whole context as bytes, without loss. The format is described in docs/archive.md."""

from __future__ import annotations

from typestore.formats import files as _files
from typestore.formats.archive import content as _content
from typestore.formats.archive import frame as _frame
from typestore.types.context import Context

__all__ = ["dumps", "load", "loads", "save"]


def dumps(ctx: Context) -> bytes:
    """Every type, state and field name. The same context gives the same bytes."""
    return _frame.wrap(*_content.encode(ctx))


def loads(data: bytes) -> Context:
    """A new context. Raises ArchiveError for bytes that are cut, altered, newer or invalid."""
    return _content.decode(_frame.unwrap(data))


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
