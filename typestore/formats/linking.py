"""Links the types of many files, which can be read in parallel."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from typestore.engine.snapshot import Snapshot
from typestore.errors import TypeStoreError
from typestore.formats.files import Path, read_file
from typestore.formats.loading import load
from typestore.formats.printable import printable
from typestore.graph.linking import LinkResult, OnConflict, check_choice, link, unchanged
from typestore.types.context import Context


def link_files(
    files: Iterable[Path | bytes],
    *,
    executor: Executor | None = None,
    on_conflict: OnConflict = "rename",
    on_linked: Callable[[int, LinkResult], object] | None = None,
) -> Context:
    """A new context with the types of all the files, each a path or the bytes of a file.

    The executor only reads. The files are linked here, in the order given, so the result does not
    depend on it. `on_linked` is told of each file's position and outcome. An error carries a note
    that names its file.
    """
    if isinstance(files, str | bytes | os.PathLike):
        raise TypeError("the files must be an iterable of paths, not one path")
    check_choice("on_conflict", on_conflict, "rename", "error")
    sources = list(files)
    names = [
        f"file {position}" if isinstance(it, bytes) else printable(os.fsdecode(it))
        for position, it in enumerate(sources)
    ]
    # Each is dropped once it is linked, and its context with it.
    jobs = list(zip(sources, names, strict=True))
    futures = deque([executor.submit(read_context, *it) for it in jobs] if executor else [])
    dest = Context()
    try:
        for position, (source, name) in enumerate(jobs):
            try:
                context = futures.popleft().result() if futures else read_context(source, name)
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
    return dest


def read_context(source: Path | bytes, name: str) -> Context:
    return load(source if isinstance(source, bytes) else read_file(source), name).context
