"""Compiles each module that has a .pxd file beside it, where a C compiler allows.

TYPESTORE_BUILD=compiled insists on the compiled core, and TYPESTORE_BUILD=pure leaves it out.
"""

import gc
import os
import runpy
import sys
import sysconfig
import threading
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

MODE = os.environ.get("TYPESTORE_BUILD", "")
if MODE not in ("", "compiled", "pure"):
    sys.exit(f"TYPESTORE_BUILD is {MODE!r}; set it to 'compiled' or 'pure', or leave it unset")

STAMP = runpy.run_path("typestore/stamp.py")
DECLARATIONS = sorted(Path("typestore").rglob("*.pxd"))
DIRECTIVES = {
    "language_level": 3,
    # The .pxd files hold the C types; annotations would make the two builds check differently.
    "annotation_typing": False,
    "auto_pickle": False,
    # Plain built-in methods are the quickest for CPython to call.
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "freethreading_compatible": True,
    "nonecheck": True,
}
CORE = ("engine", "types", "kinds", "layout", "llvmlite")
# For the other modules. gcc takes a third less time than at -O2, and the code is about 2% slower.
QUICK_GCC_FLAGS = [
    *("-O1", "-freorder-blocks-algorithm=stc", "-finline-small-functions", "-falign-functions"),
    *("-foptimize-sibling-calls", "-fstrict-aliasing", "-fpeephole2", "-fipa-ra", "-fcaller-saves"),
]


def source_of(declarations: Path) -> Path:
    """The table has a body of its own for this build. The other modules have one source."""
    own = declarations.with_suffix(".pyx")
    return own if own.exists() else declarations.with_suffix(".py")


def flags_for(source: Path) -> list[str]:
    # A call of Python's own functions then takes one jump less.
    flags = ["-fno-plt"] if sys.platform == "linux" else []
    if sys.platform == "win32" or "CFLAGS" in os.environ:
        return flags
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC") or ""
    is_gcc = sys.platform == "linux" and "gcc" in compiler and "clang" not in compiler
    is_core = source.suffix == ".pyx" or source.parent.name in CORE
    return [*flags, "-g0", *(QUICK_GCC_FLAGS if is_gcc and not is_core else ["-O2"])]


def extensions() -> list[Extension]:
    return [
        Extension(
            ".".join(source.with_suffix("").parts),
            [source.as_posix()],
            extra_compile_args=flags_for(source),
        )
        for source in map(source_of, DECLARATIONS)
    ]


def remove_compiled(package: Path) -> None:
    for module in package.rglob("*" + STAMP["SUFFIX"]):
        module.unlink()
    (package / STAMP["NAME"]).unlink(missing_ok=True)


class BuildAllOrNothing(build_ext):
    """The modules share C structures, so a partial build would be worse than none."""

    # Cython is not safe under threads. It translates one module while the others are compiled.
    translating = threading.Lock()

    def build_extension(self, ext: Extension) -> None:
        from Cython.Build import cythonize

        # Cython's cache goes by content, and serves many builds in new folders, as in CI.
        is_cached = "CYTHON_CACHE_DIR" in os.environ
        with self.translating:
            (translation,) = cythonize(
                ext,
                build_dir=self.build_temp,
                compiler_directives=DIRECTIVES,
                force=not is_cached,
                cache=is_cached,
            )
        ext.sources = translation.sources
        super().build_extension(ext)

    def run(self) -> None:
        is_in_place = self.inplace
        package = Path("typestore") if is_in_place else Path(self.build_lib, "typestore")
        remove_compiled(package)
        stamp = STAMP["describe"]("typestore", [p.relative_to("typestore") for p in DECLARATIONS])
        gc.set_threshold(100_000)  # The collector would take a quarter of Cython's time.
        self.force, self.parallel = True, os.cpu_count()
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            remove_compiled(package)
            if MODE == "compiled":
                raise
            print(f"typestore: no compiled core ({error}); installing pure Python", file=sys.stderr)
            self.extensions = []
        else:
            if is_in_place:
                (package / STAMP["NAME"]).write_text(stamp)


if MODE == "pure":
    if "editable_wheel" in sys.argv:
        remove_compiled(Path("typestore"))
    setup()
else:
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildAllOrNothing})
