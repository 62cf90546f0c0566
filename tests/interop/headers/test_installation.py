"""Finding libclang and its headers, in folders that are laid out as each system has them."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from typestore.interop.clang import installation
from typestore.interop.clang.libclang import cindex

OURS, OTHER = (b"\x7fELF\2", b"\x7fELF\1")[:: 1 if sys.maxsize > 2**32 else -1]


def make(path, data=OURS):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.fixture
def no_clang_on_the_path(monkeypatch):
    monkeypatch.delenv("LIBCLANG_PATH", raising=False)
    monkeypatch.setenv("PATH", "")


@pytest.mark.usefixtures("no_clang_on_the_path")
def test_a_library_of_another_width_is_passed_over(tmp_path, monkeypatch):
    make(tmp_path / "lib/libclang.so.19.1", OTHER)
    (tmp_path / "lib/libclang.so.20").symlink_to("nowhere")
    wanted = make(tmp_path / "lib64/libclang.so.19.1")
    headers = make(tmp_path / "lib/clang/19/include/stddef.h").parent.parent
    monkeypatch.setattr(installation, "_prefixes", lambda: [tmp_path])
    assert installation.find_library(tmp_path) == wanted
    assert installation.resource_folder(wanted) == headers


@pytest.mark.usefixtures("no_clang_on_the_path")
@pytest.mark.parametrize("name", ["lib/libclang.so.13", "Library/bin/libclang-13.dll"])
def test_condas_prefix(tmp_path, monkeypatch, name):
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
    (tmp_path / "conda-meta").mkdir()
    wanted = make(tmp_path / name)
    assert installation.find_library(tmp_path) == wanted


@pytest.mark.usefixtures("no_clang_on_the_path")
def test_pypis_library_comes_last_and_borrows_gccs_headers(tmp_path, monkeypatch):
    bundled = make(tmp_path / "site/clang/native/libclang.so")
    headers = make(tmp_path / f"usr/lib/gcc/{platform.machine()}-linux/12/include/stddef.h")
    monkeypatch.setattr(installation, "_prefixes", lambda: [tmp_path / "usr"])
    assert installation.find_library(bundled.parent) == bundled
    assert installation.resource_folder(bundled) == headers.parent.parent


def test_bindings_that_preset_their_own_library(tmp_path):
    """As PyPI's `libclang` does. Here that library is broken, so it must not be taken."""
    shutil.copytree(Path(cindex.__file__).parent, tmp_path / "clang", dirs_exist_ok=True)
    make(tmp_path / "clang/native/libclang.so")
    with (tmp_path / "clang/cindex.py").open("a") as file:
        file.write(f"\nConfig.library_path = {str(tmp_path.resolve() / 'clang/native')!r}\n")
    program = f"""if True:
        import sys; sys.path.insert(0, {str(tmp_path)!r})
        import typestore.interop.clang
        header = typestore.interop.clang.parse_header(typestore.Context(), "#include <stdio.h>")
        assert "puts" in header.functions
    """
    for given in ("", cindex.conf.get_filename()):
        subprocess.run(
            [sys.executable, "-c", program], env=os.environ | {"LIBCLANG_PATH": given}, check=True
        )
