"""Notices a compiled module that shadows an edited source.

The build records a checksum of every file that it compiled, and each import compares them.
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
    paths = [stem + extension for stem in stems for extension in (".py", ".pxd")]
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
        # A frozen application ships no sources, and then nothing is shadowed.
        if os.path.exists(source) and _checksum(source) != checksum:
            raise ImportError(
                f"{source} has changed since it was compiled, so the old code would run; "
                "rebuild with `make build`, or install typestore again"
            )
