"""Links the types of many files, which can be read in parallel."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from typestore.engine.snapshot import Snapshot
from typestore.errors import TypeStoreError
from typestore.formats.file_target import FileTarget, record, recorded
from typestore.formats.files import Path, read_file
from typestore.formats.loading import load
from typestore.formats.printable import printable
from typestore.graph.linking import LinkResult, OnConflict, check_choice, link, unchanged
from typestore.layout.data_layout import DataLayout
from typestore.types.context import Context


def link_files(
    files: Iterable[Path | bytes],
    *,
    executor: Executor | None = None,
    on_conflict: OnConflict = "rename",
    on_linked: Callable[[int, LinkResult], object] | None = None,
    layout: DataLayout | None = None,
) -> Context:
    """A new context with the types of all the files, each a path or the bytes of a file.

    The executor only reads. The files are linked here, in the order given, so the result does not
    depend on it. `on_linked` is told of each file's position and outcome. An error carries a note
    that names its file.

    Files for different targets are a LinkError. The context keeps their target, for its archive
    and for `archive.target_of`. `layout` is a target to keep in place of the files' own.
    """
    if isinstance(files, str | bytes | os.PathLike):
        raise TypeError("the files must be an iterable of paths, not one path")
    check_choice("on_conflict", on_conflict, "rename", "error")
    target = FileTarget() if layout is None else FileTarget.of(layout)
    sources = list(files)
    names = [
        f"file {position}" if isinstance(it, bytes) else printable(os.fsdecode(it))
        for position, it in enumerate(sources)
    ]
    # Each is dropped once it is linked, and its context with it.
    jobs = [(*it, layout is None) for it in zip(sources, names, strict=True)]
    futures = deque([executor.submit(read_context, *it) for it in jobs] if executor else [])
    dest = Context()
    try:
        for position, (source, name, keeps_target) in enumerate(jobs):
            try:
                if futures:
                    context = futures.popleft().result()
                else:
                    context = read_context(source, name, keeps_target)
                target = target.joined(recorded(context), context, dest)
                if position:
                    result = link(dest, context, on_conflict=on_conflict)
                else:
                    # To link into an empty context would only copy, so the first is kept.
                    dest, result = context, unchanged(Snapshot(context), [])
            except TypeStoreError as error:
                error.add_note(f"while linking {name}")
                raise
            if on_linked is not None:
                on_linked(position, result)
    finally:
        for future in futures:
            future.cancel()
    record(dest, target)
    return dest


def read_context(source: Path | bytes, name: str, keeps_target: bool) -> Context:
    loaded = load(source if isinstance(source, bytes) else read_file(source), name)
    record(loaded.context, loaded.target() if keeps_target else FileTarget())
    return loaded.context
