"""Makes the files that the benchmarks read. The real modules need clang."""

from __future__ import annotations

import random
import shutil
import subprocess
from pathlib import Path

import typestore as ts
from benchmarks import trace, workload
from typestore.formats import archive, llvm

CLIQUE = 12
LINKED_MODULES = 200
STRUCTS = 100_000

_CONTAINERS = ("vector<T>", "list<T>", "deque<T>", "map<int, T>", "unordered_map<int, T>")
_MATCHER = """
#include <regex>
bool matches(const char *pattern, const char *text) {
  return std::regex_search(text, std::regex(pattern));
}
"""
_SCALARS = ("i8", "i16", "i32", "i64", "float", "double", "ptr")
_WITH_DEBUG_TYPES = """
#include <regex>
#include "llvm/IR/IRBuilder.h"
bool matches(const char *pattern, const char *text) {
  return std::regex_search(text, std::regex(pattern));
}
llvm::Value *twice(llvm::IRBuilder<> &builder, llvm::Value *x) { return builder.CreateAdd(x, x); }
"""


def prepare_module(folder: Path, module: Path | None) -> None:
    """The real module that is read, and whose types are replayed."""
    if module is not None or shutil.which("clang-22"):
        text = _clang(_MATCHER, "c++") if module is None else module.read_text()
        (folder / "module.ll").write_text(text)
        trace.record(text, folder)


def prepare(folder: Path) -> None:
    definitions = "".join(_definitions())
    for name in ("first", "second"):
        uses = (f"@{name}{at} = external global %struct.s{at}\n" for at in range(STRUCTS))
        (folder / f"{name}.ll").write_text(definitions + "".join(uses))
    ctx = ts.Context()
    for name, body in zip(
        workload.names(STRUCTS), workload.bodies(STRUCTS, ctx.integer), strict=True
    ):
        ctx.define(name, body)
    (folder / "structs.ll").write_text(llvm.format_definitions(ctx.structs.values()))
    archive.save(ctx, folder / "structs.tsa")
    if not shutil.which("clang-22"):
        return
    if shutil.which("llvm-config-22"):
        headers = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
        flags = ["-g", "-fstandalone-debug", f"-I{headers}"]
        (folder / "debug.ll").write_text(_clang(_WITH_DEBUG_TYPES, "c++", *flags))
    members = " ".join(f"struct s{at} *p{at};" for at in range(CLIQUE))
    clique = "".join(f"struct s{at} {{ {members} }} v{at};\n" for at in range(CLIQUE))
    (folder / "clique.ll").write_text(_clang(clique, "c", "-g"))

    # Each module shares the library's templates with others, and has a struct of its own.
    templates = [_clang(_user_of(container), "c++") for container in _CONTAINERS]
    for number in range(LINKED_MODULES):
        text = templates[number % len(templates)].replace("Item000", f"Item{number:03}")
        (folder / f"unit{number:03}.ll").write_text(text)


def _definitions() -> list[str]:
    """Five fields each: scalars, arrays, and structs that are defined earlier."""
    chance = random.Random(22)

    def field(at: int) -> str:
        kind = chance.random()
        if kind < 0.1 and at:
            return f"%struct.s{chance.randrange(at)}"
        scalar = chance.choice(_SCALARS)
        return f"[{chance.randrange(1, 65)} x {scalar}]" if kind > 0.9 else scalar

    bodies = (", ".join(field(at) for _ in range(5)) for at in range(STRUCTS))
    return [f"%struct.s{at} = type {{ {body} }}\n" for at, body in enumerate(bodies)]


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
