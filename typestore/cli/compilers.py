"""The `--compiler` option, which accepts clang's layout of a C record that is in dispute."""

from __future__ import annotations

from typestore import c
from typestore.c.disputes import ADVICE
from typestore.errors import UnsupportedTypeError
from typestore.layout.data_layout import DataLayout


class _LaidOutByClang(DataLayout):
    """As an `Abi` with `compiler="clang"`, for a target that has no calling convention."""

    compiler = "clang"


def target_for(triple: str, compiler: str | None) -> DataLayout:
    if compiler is None:
        return DataLayout.for_target(triple)
    try:
        return c.Abi.for_target(triple, "clang")
    except UnsupportedTypeError:
        return _LaidOutByClang.for_target(triple)


def in_options(message: str) -> str:
    """Where a message advises an argument in Python, it advises the command's option."""
    return message.replace(ADVICE, "if clang builds all that uses it, give --compiler clang")
