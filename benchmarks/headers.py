"""Times a program that gets its first type from a large header, beside `clang -fsyntax-only`."""

from __future__ import annotations

import compileall
import shutil
import sys
import sysconfig
from pathlib import Path

import typestore
from benchmarks import commands

_PROGRAM = """
import sys, typestore
from typestore.interop.clang import parse_header
parse_header(typestore.Context(), f'#include "{sys.argv[1]}"').types[sys.argv[2]]
"""
_FIRST_TYPES = {
    Path(sysconfig.get_path("include"), "Python.h"): "PyObject",
    Path("/usr/include/vulkan/vulkan_core.h"): "VkInstanceCreateInfo",
}


def rows() -> list[commands.Row]:
    """Those whose header and peer are here."""
    compileall.compile_dir(Path(typestore.__file__).parent, quiet=1)
    return [
        commands.Row(
            f"the first type of {path.name}",
            [sys.executable, "-c", _PROGRAM, path, name],
            ["clang-22", "-fsyntax-only", path],
            3,
        )
        for path, name in _FIRST_TYPES.items()
        if path.exists() and shutil.which("clang-22")
    ]
