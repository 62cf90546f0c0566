"""Notices a compiled module that shadows an edited source.

A build in place, as for an editable install, records a checksum of every file that it compiled,
and each import compares them. Any other install has no such record, and checks nothing.
"""

import os
from importlib.machinery import EXTENSION_SUFFIXES
from zlib import crc32

SUFFIX = EXTENSION_SUFFIXES[0]
NAME = f"compiled{SUFFIX}.sources"


def _checksum(path: str) -> str:
    with open(path, "rb") as file:
        return f"{crc32(file.read()):08x}"


def describe(package: str, declarations: list[os.PathLike[str]]) -> str:
    """The stamp for these .pxd files and their sources: a checksum and a path to a line."""
    stems = [os.path.splitext(path)[0] for path in declarations]
    named = [stem + extension for stem in stems for extension in (".py", ".pyx", ".pxd")]
    paths = [path for path in named if os.path.exists(os.path.join(package, path))]
    return "".join(f"{_checksum(os.path.join(package, path))} {path}\n" for path in paths)


def refuse_stale_build(package: str) -> None:
    """Raises ImportError if a source has changed since it was compiled."""
    try:
        with open(os.path.join(package, NAME), "rb") as file:
            lines = file.read().decode().splitlines()
    except OSError:
        return
    for line in lines:
        checksum, path = line.split(" ", 1)
        source = os.path.join(package, path)
        if not os.path.exists(source) or _checksum(source) != checksum:
            raise ImportError(
                f"{source} has changed since it was compiled, so the old code would run; "
                "run `make build` to fix it"
            )
