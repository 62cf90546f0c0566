"""Makes each side of a `diff` of C sources read its includes from its own tree.

For `old/lib/api.h` and `new/lib/api.h`, the trees are `old` and `new`: what is left of the two
paths without the folders that they end in together.
"""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typestore.interop.clang.inclusions import Inclusion

_SHORT_FORMS = {"--include-directory": "-I", "--include-directory-after": "-idirafter"}
# The longer of two that start alike comes first.
_PATH_FLAG = re.compile(
    "(--include-directory-after|--include-directory|--?include|--?imacros|--sysroot|-isysroot"
    "|-isystem-after|-isystem|-iquote|-idirafter|-I)=?(.*)",
    re.DOTALL,
)


class Tree:
    """The tree of the file at `path`, which is compared with the one at `other_path`."""

    def __init__(self, path: str, other_path: str) -> None:
        self._file = Path(_real(os.path.dirname(path)), os.path.basename(path))
        self._other_folder = other_root = _real(os.path.dirname(other_path))
        self._folder = root = self._file.parent
        while root.name and root.name == other_root.name:
            root, other_root = root.parent, other_root.parent
        self._root, self._other_root = root, other_root

    @staticmethod
    def are_apart(path: str, other_path: str) -> bool:
        return _real(os.path.dirname(path)) != _real(os.path.dirname(other_path))

    def flags(self, given: Sequence[str], *, folder_first: bool) -> list[str]:
        """The flags, with each path in either tree moved into this one, and with its own folders.

        The file's folder may have a `time.h` of its own, so it comes after the system's, unless
        `folder_first` says otherwise.
        """
        moved: list[str] = []
        first_outside, is_folder_given = None, False
        for flag, path in _with_paths(given):
            if path is None:
                moved.append(flag)
                continue
            own = self._own(_real(path))
            if own is None and flag == "-I" and first_outside is None:
                first_outside = len(moved)
            is_folder_given |= own == self._folder and flag != "-iquote"
            moved += (flag, path if own is None else _short(own))
        folders = [it for it in self._folder.parents if it.is_relative_to(self._root)]
        if (usual := self._root / "include") not in (*folders, self._folder) and usual.is_dir():
            folders.append(usual)
        if folder_first:
            folders.append(self._folder)
        elif not is_folder_given:
            moved += ("-idirafter", _short(self._folder))
        at = len(moved) if first_outside is None else first_outside
        moved[at:at] = [word for it in folders for word in ("-I", _short(it))]
        return moved

    def needs_folder_first(self, included: Sequence[Inclusion]) -> bool:
        """Whether an `#include <a.h>` of a file in its folder found a copy of the library."""
        return any(
            Path(it.path).with_name(self._file.name).exists()
            if it.is_system
            else not self._holds(_real(it.path))
            for it in self._with_namesakes(included)
        )

    def twins(self, paths: Sequence[str]) -> list[str]:
        """Its own copies of these files of the other tree."""
        found = [self._own(it) for it in map(_real, paths) if self._is_others(it)]
        return [str(it) for it in found if it is not None]

    def doubts(self, included: Sequence[Inclusion]) -> Iterator[tuple[str, str]]:
        """Each file that it may have read in place of its own copy, and why."""
        for it in included:
            path = _real(it.path)
            if not it.is_system and self._is_others(path):
                yield _short(path), f"{_short(self._file)} reads it from the other side's tree"
        held = {it.name for it in included if self._holds(_real(it.path))}
        for it in self._with_namesakes(included):
            own, others = (at / it.name for at in (self._folder, self._other_folder))
            is_same = others.is_file() and filecmp.cmp(own, others, shallow=False)
            if not is_same and it.name not in held:
                advice = f"if that is not meant, add `-- -I {_short(self._folder)}`"
                yield _short(own), f"<{it.name}> was read from {it.path}; {advice}"

    def _with_namesakes(self, included: Sequence[Inclusion]) -> list[Inclusion]:
        """Those for whose name the file's folder has a file."""
        return [it for it in included if (self._folder / it.name).is_file()]

    def _own(self, path: Path) -> Path | None:
        """What stands for the path on this side. None if it is in neither tree, or has no twin."""
        if not self._is_others(path):
            return path if path.is_relative_to(self._root) else None
        twin = self._root / path.relative_to(self._other_root)
        return twin if twin.exists() else None

    def _holds(self, path: Path) -> bool:
        return path.is_relative_to(self._root) and not self._is_others(path)

    def _is_others(self, path: Path) -> bool:
        """Where one tree lies in the other, its files belong to it alone."""
        is_inner = self._root.is_relative_to(self._other_root)
        in_own = is_inner and path.is_relative_to(self._root)
        return path.is_relative_to(self._other_root) and not in_own


def _with_paths(flags: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each flag, and its path if it takes one, whether that is joined to it or follows it."""
    words = iter(flags)
    for word in words:
        found = _PATH_FLAG.fullmatch(word)
        if found is None or found[2].startswith("-"):
            yield word, None
        else:
            yield _SHORT_FORMS.get(found[1], found[1]), found[2] or next(words, None)


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))


def _short(path: Path) -> str:
    """As messages should show it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
