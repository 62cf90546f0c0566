"""Asks clang about many cases in one run, and gives its answers and ours in the same form."""

import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.c.source import FLAGS, declare, definitions
from tests.support import run
from typestore import c
from typestore.c.source import records_of
from typestore.strategies import c_functions

TRIPLES = [
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "aarch64-unknown-linux-gnu",
    "arm64-apple-darwin",
    "riscv64-unknown-linux-gnu",
    "wasm32-unknown-unknown",
    "x86_64-unknown-linux-android",
    "x86_64-apple-darwin",
    "x86_64-w64-windows-gnu",
    "aarch64-pc-windows-msvc",
    "i686-unknown-linux-gnu",
    "armv7-unknown-linux-gnueabihf",
]
WITHOUT_INT128 = TRIPLES[-2:]
TRIPLES += [
    "riscv32-unknown-elf",
    "riscv32-unknown-linux-gnu",
    "thumbv7em-none-eabi",
    "thumbv7em-none-eabihf",
    "powerpc64le-unknown-linux-gnu",
    "wasm32-unknown-emscripten",
]
WITHOUT_INT128 += TRIPLES[12:16]
_HINTS = re.compile(r" (noundef|dso_local|dead_on_unwind|dead_on_return|writable|#\d+)\b")
_LAYOUT = re.compile(
    r"Type: (?:struct|union) (\w+)\s+Layout: <ASTRecordLayout\s+Size:(\d+)\s+(?:DataSize:\d+\s+)?"
    r"Alignment:(\d+)\s+FieldOffsets: \[(.*)\]"
)


def drawn_calls(triple=TRIPLES[0]):
    """Functions in one context, each with the types of one call's variadic arguments."""
    return _drawn_calls(WITHOUT_INT128[0] if triple in WITHOUT_INT128 else TRIPLES[0])


@cache
def _drawn_calls(triple):
    functions, found = c_functions(ts.Context(), abi=c.Abi.for_target(triple)), {}

    @settings(max_examples=4 * settings().max_examples)
    @given(st.data())
    def collect(data):
        function = data.draw(functions)
        extra = data.draw(functions).params if function.variadic else ()
        # Hypothesis often draws one case again, with new names for its records.
        found.setdefault(re.sub(r"R\d+", "R", source_of(function, extra)), (function, extra))

    collect()
    return list(found.values())


def in_batches(cases, size=300):
    return [cases[start : start + size] for start in range(0, len(cases), size)]


def source_of(function, extra, prefix=""):
    types = [*function.params, *extra]
    lines = [definitions([function, *extra], prefix), f"{declare(function, f'{prefix}f', prefix)};"]
    for record in records_of([function, *extra]):
        lines.append(declare(record, f"{prefix}v{record.name}", prefix) + ";")
    lines += [f"extern {declare(t, f'{prefix}a{n}', prefix)};" for n, t in enumerate(types)]
    arguments = ", ".join(f"{prefix}a{n}" for n in range(len(types)))
    return "\n".join([*lines, f"void {prefix}use(void) {{ {prefix}f({arguments}); }}\n"])


def clangs_answers(triple, cases):
    """None for a case that clang cannot compile.

    On x86-64 it crashes on some arrays of empty records, and gives one kind of empty record the
    type `i0`, which is not valid IR.
    """
    try:
        answers = _ask(triple, cases)
    except AssertionError as failure:
        if "Stack dump" not in str(failure):
            raise
        halves = in_batches(cases, (len(cases) + 1) // 2) if len(cases) > 1 else []
        return [it for half in halves for it in clangs_answers(triple, half)] or [None]
    return [None if re.search(r"\bi0\b", it["f", "arguments"]) else it for it in answers]


def _ask(triple, cases):
    text = "".join(source_of(*case, f"k{n}_") for n, case in enumerate(cases))
    options = ["-Xclang", "-fdump-record-layouts-simple", "-S", "-emit-llvm", "-"]
    with TemporaryDirectory() as folder:
        module = Path(folder, "module.ll")
        dump = run("clang-22", f"--target={triple}", *FLAGS, *options, "-o", module, input=text)
        output = dump.decode() + module.read_text()
    answers = [{} for _ in cases]

    def note(name, what, value):
        number, name = re.fullmatch(r"k(\d+)_(\w+)", name).groups()
        answers[int(number)][name, what] = re.sub(r"\bk\d+_", "", _HINTS.sub("", value))

    for name, size, align, offsets in _LAYOUT.findall(output):
        note(name, "layout", f"{int(size) // 8} {int(align) // 8} [{offsets}]")
    for name, body in re.findall(r"^%(?:struct|union)\.(k\w+) = type (.*)", output, re.M):
        note(name, "body", body)
    for line, name in re.findall(r"^(declare .*@(k\d+_f)\(.*)", output, re.M):
        note(name, "declaration", line)
    for name, arguments in re.findall(r"^ .*call .*@(k\d+_f)\((.*)\)", output, re.M):
        note(name, "arguments", re.sub(r" [%@][\w.]+(,|$)", r"\1", arguments))
    return answers


def body_of(struct):
    body = f"{{ {', '.join(map(str, struct.body))} }}" if struct.body else "{}"
    return f"<{body}>" if struct.is_packed else body


def our_answers(triple, function, extra):
    abi, answers = c.Abi.for_target(triple), {}
    for it in records_of([function, *extra]):
        offsets = list(abi.offsets_in_bits(it))
        answers[it.name, "layout"] = f"{abi.size_of(it)} {abi.align_of(it)} {offsets}"
        answers[it.name, "body"] = body_of(abi.lower(it))
    call = abi.lower_call(function, extra=extra)
    answers["f", "declaration"] = call.declaration("f")
    operands = [" ".join([str(t), *it.spelled(t)]) for t, it in call.operands]
    answers["f", "arguments"] = ", ".join(operands)
    # Another target may have taken the name in this context first.
    return {key: re.sub(r"(%\w+\.\w+)\.\d+", r"\1", text) for key, text in answers.items()}


def disagreements(triple, cases):
    """For each case that differs: its source, and each answer of ours beside clang's."""
    found, answers = [], clangs_answers(triple, cases)
    assert answers.count(None) <= len(cases) / 50
    for case, theirs in zip(cases, answers, strict=True):
        ours = our_answers(triple, *case)
        keys = [key for key in ours if theirs and ours[key] != theirs.get(key)]
        if keys:
            lines = [f"{key}\n  ours:  {ours[key]}\n  clang: {theirs.get(key)}" for key in keys]
            found.append("\n".join([source_of(*case), *lines]))
    return found
