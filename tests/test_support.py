"""A test skips for each tool that it needs, also for one that a compiler starts."""

import re

import pytest

from tests.support import command_line


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("clang-22 -S a.c", ""),
        ("clang-22 -c a.c", ""),
        ("clang-22 -shared a.c", "ld"),
        ("clang-22 --ld-path=ld.lld-22 a.c", "ld.lld-22"),
        ("gcc -S a.c", ""),
        ("gcc -c a.c", "as"),
        ("c++ a.cpp", "as ld"),
        ("rustc --emit=llvm-ir a.rs", ""),
        ("rustc --emit=llvm-ir,link a.rs", "cc ld"),
    ],
)
def test_each_missing_tool_is_a_skip(command, needed, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CI", raising=False)
    name, *arguments = command.split()
    for it in [*needed.split(), name]:
        with pytest.raises(pytest.skip.Exception, match=f"^{re.escape(it)} is not here"):
            command_line(name, *arguments)
        (tmp_path / it).touch(0o755)
    try:
        assert command_line(name, *arguments) == [str(tmp_path / name), *arguments]
    except pytest.skip.Exception as skipped:
        pytest.fail(f"it skips for no reason: {skipped}")
