"""What many tests need: recorded answers, outside tools, and hard graphs."""

import gc
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from typestore.formats import llvm

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests/samples"
DEEP = 100_000


def missing(what):
    """A user's machine may lack a tool. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not here")


def tool(name):
    return shutil.which(name) or missing(name)


@contextmanager
def collector_off():
    """For a test that watches calls, and must not see the finalizers of other tests' garbage."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def require_libclang(*headers):
    text = "".join(f"#include <{name}>\n" for name in headers)
    try:
        importlib.import_module("typestore.interop.clang").parse_header(ts.Context(), text)
    except ImportError:
        missing("libclang")
    except ts.ParseError:
        missing(" or ".join(headers))


@cache
def _has_vulkan():
    code = "import wgpu; assert wgpu.gpu.request_adapter_sync().info['backend_type'] == 'Vulkan'"
    return subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def require_vulkan():
    """For a test that starts a process to use `wgpu`, which takes its settings only once."""
    if not _has_vulkan():
        missing("wgpu with a Vulkan driver")


def started_by(name, arguments):
    """The tools that a compiler starts in turn, with these arguments."""
    arguments = [it for it in map(str, arguments) if it.startswith("-")]
    if {"-E", "-S", "-fsyntax-only", "--version"} & set(arguments):
        return []
    if name == "rustc":
        emits = [it for it in arguments if it.startswith("--emit=")]
        return ["cc", "ld"] if not emits or any("link" in it for it in emits) else []
    if name not in ("cc", "c++", "gcc", "g++", "clang-22", "clang++-22"):
        return []
    assembler = [] if name.startswith("clang") else ["as"]
    if "-c" in arguments:
        return assembler
    chosen = [it.removeprefix("--ld-path=") for it in arguments if it.startswith("--ld-path=")]
    return assembler + (chosen or ["ld.lld-22" if "-fuse-ld=lld" in arguments else "ld"])


def command_line(name, *arguments):
    """A command, on a machine that has every tool that it needs."""
    for it in started_by(name, arguments):
        tool(it)
    return [tool(name), *map(str, arguments)]


def run(name, *arguments, input=None, warns=False):
    """The tool's output. It must succeed, and unless `warns` is set, without a word."""
    data = input.encode() if isinstance(input, str) else input
    done = subprocess.run(command_line(name, *arguments), input=data, capture_output=True)
    assert done.returncode == 0 and (warns or not done.stderr), done.stderr.decode(errors="replace")
    return done.stdout


def llvm_prefix():
    """The folder of LLVM, on a machine that has its headers too."""
    prefix = Path(run("llvm-config-22", "--prefix").decode().strip())
    return prefix if (prefix / "include/llvm").exists() else missing("llvm-22-dev")


def accepts(name, *arguments, input):
    command = command_line(name, *arguments, "-o", os.devnull)
    return subprocess.run(command, input=input.encode(), capture_output=True).returncode == 0


def shared(pattern):
    """The files of the large corpus, which lies beside the checkout."""
    return sorted((ROOT.parent / "shared/corpus").glob(pattern)) or missing("../shared/corpus")


def cases(name):
    lines = (ROOT / "tests/corpus" / f"{name}.jsonl").read_bytes().splitlines()
    assert len(lines) >= 200
    return [json.loads(line) for line in lines]


def type_of(case, **options):
    return llvm.parse_module(ts.Context(), case["defs"], **options).parse_type(case["type"])


def read(text):
    """A new context with these definitions."""
    ctx = ts.Context()
    llvm.parse_module(ctx, text)
    return ctx


def examples(strategy):
    """The examples of a strategy as a list, so that an outside tool is started only once."""
    found = []

    @given(st.lists(strategy, min_size=3, max_size=3))
    def collect(some):
        found.extend(some)

    collect()
    return found


def observable(ctx):
    """Every name, state, body and field name."""
    return {
        name: (it.state, it.is_packed, it.body, [field.name for field in it.fields])
        for name, it in ctx.structs.items()
    }


def described(ctx):
    """As `observable`, in a form that can be compared between contexts."""
    return {
        name: (state, packed, [ts.fingerprint(field) for field in body], names)
        for name, (state, packed, body, names) in observable(ctx).items()
    }


def nested(leaf, depth, width=1):
    """`{ { ... leaf ... } }`. With a width of 2, its text doubles at each level."""
    for _ in range(depth):
        leaf = leaf.context.literal([leaf] * width)
    return leaf


def ring(ctx, count, name="s{}", odd_one=None):
    structs = [ctx.identified(name.format(number)) for number in range(count)]
    for number, struct in enumerate(structs):
        struct.set_body(
            [ctx.pointer(structs[number - 1]), ctx.i8 if number else odd_one or ctx.i32]
        )
    return structs[0]


def interpreted(path):
    """A new copy of a module of the package, from its source even in the compiled build."""
    spec = importlib.util.spec_from_file_location("copy", Path(ts.__file__).parent / path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
