"""A whole context as bytes, without loss. `frame.py` and `encoding.py` describe the format."""

from __future__ import annotations

from typestore.engine import registry as _registry
from typestore.engine import uniquer as _uniquer
from typestore.errors import ArchiveError as _ArchiveError
from typestore.formats import file_target as _file_target
from typestore.formats import files as _files
from typestore.formats.archive import decoding as _decoding
from typestore.formats.archive import encoding as _encoding
from typestore.formats.archive import frame as _frame
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require as _require
from typestore.types.context import Context

__all__ = ["dumps", "load", "loads", "save", "target_of"]


def dumps(ctx: Context, *, layout: DataLayout | None = None) -> bytes:
    """Every type, state and field name. The same context gives the same bytes.

    It also records a target: `layout`, or else the one that `target_of(ctx)` gives.

    Raises ArchiveError if a kind's class has been defined again, and the types that the old class
    made would not load as they are.
    """
    _require(ctx, Context, "the context")
    target = _file_target.recorded(ctx) if layout is None else _file_target.FileTarget.of(layout)
    content, version = _encoding.encode(ctx, target)
    if old_classes := _registry.superseded(_uniquer.user_kinds(ctx)):
        _check_loads_unchanged(content, old_classes)
    return _frame.wrap(content, version)


def _check_loads_unchanged(content: bytes, old_classes: list[type]) -> None:
    """An archive names a kind, not a class, so the latest class will make all of its types."""
    cause = None
    try:
        loaded = _decoding.decode(content)
        if _encoding.encode(loaded, _file_target.recorded(loaded))[0] == content:
            return
    except Exception as error:  # The new class's `verify()` may raise anything.
        cause = error
    names = ", ".join(dict.fromkeys([kind.__qualname__ for kind in old_classes]))
    raise _ArchiveError(
        f"the context holds types of an earlier definition of {names}, and they would not load as "
        "they are: the latest definition has other fields, refuses one of them, or has made a type "
        "with the same key; make the types again in a new Context, and save that"
    ) from cause


def loads(data: bytes) -> Context:
    """A new context. Raises ArchiveError for bytes that are cut, altered, newer or invalid."""
    return _decoding.decode(_frame.unwrap(data))


def save(ctx: Context, path: _files.Path, *, layout: DataLayout | None = None) -> None:
    """Replaces the file in one step: a kill or a full disk leaves the old one whole.

    Raises PermissionError for a read-only file, and LimitError for an archive of over 1 GiB.
    """
    data = dumps(ctx, layout=layout)
    _frame.check_loadable(data)
    _files.replace_file(path, data)


def load(path: _files.Path) -> Context:
    """As `loads`, from a file."""
    return loads(_files.read_file(path))


def target_of(ctx: Context) -> DataLayout | None:
    """The target of the archive, or of the files of `link_files`, that a context was made from."""
    return _file_target.target_in(ctx).layout_for(ctx)
