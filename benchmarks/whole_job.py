"""`python -m benchmarks.whole_job`: the toy compiles a generated program, from text to LLVM IR."""

from __future__ import annotations

import gc
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.report import duration, print_table
from benchmarks.sampling import ticks_by_owner

COUNT = 2_000
_SCALARS = ("int", "i8", "i32", "u16", "usize", "float", "f32", "bool", "*int")
_START = """
enum Option<T> { None, Some(value: T) }
fn or<T>(it: Option<T>, b: T) -> T { match (it) { Some(a) => return a; None => return b; } }
struct T0 { count: int }
fn f0(it: T0) -> Option<T0> { return Option::None; }
"""
_STRUCT = """
struct T{n} {{ {fields} }}
fn f{n}(it: T{n}) -> Option<T{n}> {{
    if (it.count < 0) {{ return Option::None; }}
    it.count = 1 + or(f{inner}(it.inner), it.inner).count;
    return Option::Some(it);
}}
"""
_ENUM = """
enum T{n} {{ Empty, Number(value: int), Holds(inner: T{inner}, flag: bool) }}
fn f{n}(it: &T{n}) -> int {{
    match (it) {{
        Empty => return 0;
        Number(value) => return value;
        Holds(inner, _) => return or(f{inner}(inner), inner).count;
    }}
}}
"""


def program(count: int) -> str:
    """`count` types, each with a function. A struct has 3 to 7 fields, one an earlier struct."""
    rng, structs, parts = random.Random(0), [0], [_START]
    for n in range(1, count):
        inner = rng.choice(structs)
        if n % 4 == 3:
            parts.append(_ENUM.format(n=n, inner=inner))
            continue
        fields = [f"x{at}: {rng.choice(_SCALARS)}" for at in range(rng.randint(1, 5))]
        fields += ["count: int", f"inner: T{inner}"]
        rng.shuffle(fields)
        parts.append(_STRUCT.format(n=n, inner=inner, fields=", ".join(fields)))
        structs.append(n)
    last = structs[-1]
    return "".join(parts) + f"fn main() {{ let it: T{last}; print(or(f{last}(it), it).count); }}"


def main(count: int = COUNT) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
    from toy.driver import compile_file

    owners = {"typestore": "typestore", "llvmlite": "llvmlite", "rest": "the toy"}
    rows = [[f"{count:,} types and {count:,} functions", "CPU time", *owners.values(), "samples"]]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "main.toy")
        path.write_text(program(count))
        for title, debug in [("to LLVM IR", False), ("with debug information", True)]:
            gc.collect()
            # As `python -m toy` does.
            gc.disable()
            start = time.process_time()
            ticks = ticks_by_owner(partial(compile_file, path, debug=debug))
            seconds = time.process_time() - start
            gc.enable()
            shares = [f"{ticks[it] / ticks.total():.0%}" for it in owners]
            rows.append([title, duration(seconds), *shares, f"{ticks.total():,}"])
    print_table(rows)
    print("The shares are sampled. typestore's includes all that it calls, llvmlite too.\n")


if __name__ == "__main__":
    main()
