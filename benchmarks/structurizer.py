"""`python -m benchmarks.structurizer`: a kernel of 10,000 blocks, beside one of 1,000."""

from __future__ import annotations

import gc
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import duration, print_table, ratio

# Each kernel is one loop, whose body repeats a statement.
_STATEMENTS = {
    "branches": "if (x < 5 && i > 2) { x = x + 1; } else { x = x - 1; }",
    "exits of one loop": "if (x == 3) { g = x; break; } if (x == i) { return; } x = x + 1;",
    "inner loops with exits": "while (x < 9) { if (x == i) { return; } x = x + 1; } g = x;",
}
_BLOCKS = (1_000, 10_000)
_ROUNDS = 5


def structurizer() -> None:
    """CPU time of `python -m toy spirv --expensive-checks`, from source text to assembly."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
    from toy.driver import compile_to_ssa
    from toy.gpu.driver import compile_shader

    def write(path: Path, body: str) -> Path:
        kernel = f"kernel fn k(i: int) {{ let x = i; while (x < 99) {{ {body} }} }}"
        path.write_text(f"global g: int; {kernel} fn main() {{}}")
        return path

    def blocks(path: Path) -> int:
        """As the structurizer gets them, after `simplify`."""
        return len(compile_to_ssa(path).kernels[0].function.blocks)

    def seconds(path: Path) -> float:
        gc.collect()
        # As `python -m toy` does.
        gc.disable()
        start = time.process_time()
        compile_shader(compile_to_ssa(path, expensive_checks=True), expensive_checks=True)
        elapsed = time.process_time() - start
        gc.enable()
        return elapsed

    rows = [["kernel", *(f"{count:,} blocks" for count in _BLOCKS), "ratio"]]
    with tempfile.TemporaryDirectory() as scratch:
        for title, statement in _STATEMENTS.items():
            one, two = (blocks(write(Path(scratch, "few.toy"), statement * n)) for n in (1, 2))
            paths = [
                write(Path(scratch, f"{count}.toy"), statement * (count // (two - one)))
                for count in _BLOCKS
            ]
            # The sizes take turns, so that a change in the machine's speed falls on both.
            rounds = [[seconds(path) for path in paths] for _ in range(_ROUNDS)]
            small, large = (statistics.median(times) for times in zip(*rounds, strict=True))
            rows.append([title, duration(small), duration(large), ratio(large / small)])
    print_table(rows)


if __name__ == "__main__":
    structurizer()
