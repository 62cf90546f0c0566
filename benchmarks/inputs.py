"""Makes the files that the benchmarks read. The real modules need clang."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

import typestore as ts
from benchmarks import workload
from typestore.formats import archive, llvm

CLIQUE = 12
LINKED_MODULES = 200

_CONTAINERS = ("vector<T>", "list<T>", "deque<T>", "map<int, T>", "unordered_map<int, T>")
_MATCHER = """
#include <regex>
bool matches(const char *pattern, const char *text) {
  return std::regex_search(text, std::regex(pattern));
}
"""


def prepare(folder: Path, module: Path | None) -> None:
    ctx = ts.Context()
    for name, body in zip(
        workload.names(100_000), workload.bodies(100_000, ctx.integer), strict=True
    ):
        ctx.define(name, body)
    (folder / "structs.ll").write_text(llvm.format_definitions(ctx.structs.values()))
    archive.save(ctx, folder / "structs.tsa")
    if module is not None:
        shutil.copy(module, folder / "module.ll")
    if not shutil.which("clang-22"):
        return
    if module is None:
        (folder / "module.ll").write_text(_clang(_MATCHER, "c++"))
    members = " ".join(f"struct s{at} *p{at};" for at in range(CLIQUE))
    clique = "".join(f"struct s{at} {{ {members} }} v{at};\n" for at in range(CLIQUE))
    (folder / "clique.ll").write_text(_clang(clique, "c", "-g"))

    # Each module shares the library's templates with others, and has a struct of its own.
    templates = [_clang(_user_of(container), "c++") for container in _CONTAINERS]
    for number in range(LINKED_MODULES):
        text = templates[number % len(templates)].replace("Item000", f"Item{number:03}")
        (folder / f"unit{number:03}.ll").write_text(text)


def _user_of(container: str) -> str:
    headers = ("string", container.partition("<")[0])
    add = "items[1] = item" if "map" in container else "items.push_back(item)"
    return "".join(f"#include <{header}>\n" for header in headers) + (
        "struct Item000 { std::string name; long count; };\nusing T = Item000;\n"
        f"void add(std::{container} &items, const T &item) {{ {add}; }}\n"
    )


def _clang(source: str, language: str, *flags: str) -> str:
    command = ["clang-22", "-x", language, "-w", "-S", "-emit-llvm", *flags, "-", "-o", "-"]
    return subprocess.check_output(command, input=source, text=True)
