"""Seeded toy programs whose kernels have nested loops and early exits."""

import random

WIDTH = 12

_DECLARATIONS = f"""
packed struct Cell {{ flag: bool, small: i8, pair: (i16, [3]i32), real: float }}
global cells: [{WIDTH}]Cell;
global sums: [{WIDTH}]int;
fn bump(cell: Cell, by: int) -> Cell {{
    if (by % 3 == 0) {{ return cell; }}
    cell.small = cell.small * 3 + by as i8;
    return cell;
}}
fn show() {{
    let i = 0;
    while (i < {WIDTH}) {{
        let it = cells[i];
        print(sums[i], it.flag, it.small, it.pair.0, it.pair.1[0], it.pair.1[2], it.real);
        i = i + 1;
    }}
}}
"""


def program(seeds):
    kernels = [_Kernel(seed).text() for seed in seeds]
    launches = [f"launch(k{seed}, {WIDTH}); show();" for seed in seeds]
    return "\n".join([_DECLARATIONS, *kernels, "fn main() {", *launches, "}"])


class _Kernel:
    def __init__(self, seed):
        self._seed, self._rng = seed, random.Random(seed)

    def text(self):
        body = self._block(0, 0) + self._loop(0, 0) + self._block(0, 0)
        return f"kernel fn k{self._seed}(i: int) {{ let x = i; {body} sums[i] = sums[i] + x; }}"

    def _number(self, loops, depth=0):
        rng = self._rng
        if depth < 2 and rng.random() < 0.15:
            arms = [self._number(loops, depth + 1) for _ in range(2)]
            return f"({self._condition(loops, depth + 1)} ? {arms[0]} : {arms[1]})"
        leaves = ["x", "i", "sums[i]", "cells[i].small as int", *(f"n{it}" for it in range(loops))]
        return f"({rng.choice(leaves)} {rng.choice('+-*/')} {rng.randint(1, 9)})"

    def _condition(self, loops, depth=0):
        rng = self._rng
        if depth < 2 and rng.random() < 0.35:
            left, right = (self._condition(loops, depth + 1) for _ in range(2))
            return f"{rng.choice(('', '!'))}({left} {rng.choice(('&&', '||'))} {right})"
        sign = rng.choice(("==", "==", "!=", "<", "<=", ">", ">="))
        return f"{self._number(loops, depth)} % {rng.randint(2, 5)} {sign} 1"

    def _loop(self, loops, depth):
        n, bound, body = f"n{loops}", self._rng.randint(2, 5), self._block(loops + 1, depth + 1)
        test = self._rng.choice((f"{n} < {bound}", "true", f"{n} < 2 || x % 2 == 0"))
        return f"let {n} = 0; while ({test}) {{ {n} = {n} + 1; if ({n} > 5) {{ break; }} {body} }}"

    def _block(self, loops, depth):
        return " ".join(self._statement(loops, depth) for _ in range(self._rng.randint(1, 3)))

    def _statement(self, loops, depth):
        rng, number, condition = self._rng, self._number(loops), self._condition(loops)
        roll = rng.random()
        if roll < 0.22 and depth < 3:
            return self._loop(loops, depth)
        if roll < 0.4 and depth < 4:
            other = f"else {{ {self._block(loops, depth + 1)} }}" * rng.randint(0, 1)
            return f"if ({condition}) {{ {self._block(loops, depth + 1)} }} {other}"
        if roll < 0.65 and loops:
            before = "sums[i] = (sums[i] * 7 + x) % 10007;" * rng.randint(0, 1)
            leave = rng.choice(("break", "break", "continue", "continue", "return"))
            return f"if ({condition}) {{ {before} {leave}; }}"
        return rng.choice(
            [
                *[f"x = (x * 5 + {number}) % 1009;"] * 3,
                *[f"sums[i] = (sums[i] * 3 + {number}) % 10007;"] * 2,
                f"cells[i] = bump(cells[i], {number});",
                f"cells[i].flag = cells[i].flag != ({condition});",
                f"cells[i].pair.1[i % 3] = {number} as i32;",
                f"cells[i].pair = (cells[i].pair.0 * 77 + x as i16, [7, 1, {number} as i32]);",
                f"cells[i].real = {number} as f32 as float / 4.0;",
            ]
        )
