"""Finds the user's libclang, and the headers such as `stddef.h` that come with it."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

_LIBRARY = re.compile(r"libclang(-\d+)?\.(so[.\d]*|dylib|dll)")
# Where clang is installed without being on the PATH. Debian's are found by their pattern.
_PREFIXES = (
    "/Library/Developer/CommandLineTools/usr",
    "/Applications/Xcode.app/Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr",
    "/opt/homebrew/opt/llvm",
    "/usr/local/opt/llvm",
    "C:/Program Files/LLVM",
    "/usr/local",
    "/usr",
)
ADVICE = (
    "install clang with its library (on Debian, libclang1-22 and libclang-common-22-dev), "
    "or set LIBCLANG_PATH to the library or to its folder"
)


def find_library(last_folder: Path) -> Path:
    """The one in LIBCLANG_PATH; else that of the `clang` on the PATH; else the newest."""
    given = os.environ.get("LIBCLANG_PATH")
    if given and Path(given).is_file():
        return Path(given).absolute()
    usual = (it / name for it in _prefixes() for name in ("lib", "lib64", "bin"))
    for folder in [Path(given).absolute()] if given else chain(usual, [last_folder]):
        for path in _newest_first(folder.glob("libclang*")):
            if _LIBRARY.fullmatch(path.name) and _can_be_loaded(path):
                return path
    where = f" in LIBCLANG_PATH, which is {given!r}" if given else ""
    raise ImportError(f"C headers are read with libclang, which was not found{where}; {ADVICE}")


def resource_folder(library: Path) -> Path | None:
    """The folder whose `include` has clang's own headers. libclang often misses it by itself.

    A library that came without them, as PyPI's does, borrows another clang's, or else gcc's.
    """
    prefixes = chain([library.parent.parent, library.resolve().parent.parent], _prefixes())
    searches = chain(
        (it.glob("lib*/clang/*/include/stddef.h") for it in prefixes),
        (it.glob(f"lib*/gcc/{platform.machine()}*linux*/*/include/stddef.h") for it in _prefixes()),
    )
    return next((found[0].parent.parent for it in searches if (found := _newest_first(it))), None)


def _prefixes() -> Iterator[Path]:
    if clang := shutil.which("clang"):
        yield Path(clang).resolve().parent.parent
    for environment in filter(None, [sys.prefix, os.environ.get("CONDA_PREFIX")]):
        if Path(environment, "conda-meta").is_dir() or environment != sys.base_prefix:
            yield from (Path(environment), Path(environment, "Library"))
    yield from _newest_first(Path("/usr/lib").glob("llvm-*"))
    yield from map(Path, _PREFIXES)


def _can_be_loaded(library: Path) -> bool:
    """Fedora has a library of 32 bits in `lib`, and one of 64 in `lib64`."""
    try:
        with library.open("rb") as file:
            start = file.read(5)
    except OSError:
        return False
    return start != b"\x7fELF" + (b"\1" if sys.maxsize > 2**32 else b"\2")


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda it: [*map(int, re.findall(r"\d+", str(it)))], reverse=True)
