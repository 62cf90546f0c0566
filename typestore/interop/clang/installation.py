"""Finds the user's libclang, and the headers such as `stddef.h` that come with it."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

_LIBRARY = re.compile(r"libclang(-\d+)?\.(so[.\d]*|dylib|dll)")
# Where clang is installed without being on the PATH. Debian's are found by their pattern.
_PREFIXES = (
    "/Library/Developer/CommandLineTools/usr",
    "/Applications/Xcode.app/Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr",
    "/opt/homebrew/opt/llvm",
    "/usr/local/opt/llvm",
    "C:/Program Files/LLVM",
)
ADVICE = (
    "install clang with its library (on Debian, libclang1-22 and libclang-common-22-dev), "
    "or set LIBCLANG_PATH to the library or to its folder"
)


def find_library() -> Path:
    """The one in LIBCLANG_PATH; else that of the `clang` on the PATH; else the newest."""
    given = os.environ.get("LIBCLANG_PATH")
    if given and Path(given).is_file():
        return Path(given).absolute()
    for folder in [Path(given).absolute()] if given else _usual_folders():
        for path in _newest_first(folder.glob("libclang*")):
            if _LIBRARY.fullmatch(path.name):
                return path
    where = f" in LIBCLANG_PATH, which is {given!r}" if given else ""
    raise ImportError(f"C headers are read with libclang, which was not found{where}; {ADVICE}")


def resource_folder(library: Path) -> Path | None:
    """The folder whose `include` has clang's own headers. libclang often misses it by itself."""
    prefix = library.parent.parent
    found = _newest_first(prefix.glob("lib*/clang/*/include/stddef.h"))
    return found[0].parent.parent if found else None


def _usual_folders() -> Iterator[Path]:
    clang = shutil.which("clang")
    prefixes = [Path(clang).resolve().parent.parent] if clang else []
    prefixes += [*_newest_first(Path("/usr/lib").glob("llvm-*")), *map(Path, _PREFIXES)]
    for prefix in prefixes:
        yield from (prefix / "lib", prefix / "lib64", prefix / "bin")


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda it: [*map(int, re.findall(r"\d+", str(it)))], reverse=True)
