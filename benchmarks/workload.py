"""The work that every contender does, and the stopwatch that times it."""

from __future__ import annotations

import functools
import gc
import math
import random
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Any

INTEGER_TYPES = 64
FIELDS = 4
MLIR_TEXT = '!llvm.struct<"Node", (i32, !llvm.array<4 x f64>, !llvm.ptr, !llvm.struct<(i8, i64)>)>'

FROM_LISTS = ", from lists"

Results = dict[str, float]
Job = Callable[[], object]


@functools.cache
def widths(count: int) -> list[list[int]]:
    """The field widths of `count` different structs, the same in every process."""
    numbers = random.Random(22).sample(range(INTEGER_TYPES**FIELDS), count)
    return [[1 + it // INTEGER_TYPES**at % INTEGER_TYPES for at in range(FIELDS)] for it in numbers]


def bodies(count: int, integer: Callable[[int], Any], kind: type = tuple) -> list[Any]:
    """New tuples each time: Python's counterpart of the ready array that C++ passes."""
    integers = {width: integer(width) for width in range(1, INTEGER_TYPES + 1)}
    return [kind([integers[width] for width in body]) for body in widths(count)]


def counts(count: int) -> list[int]:
    """With the first field of each struct as the element, these give different arrays."""
    return list(range(1, count + 1))


def names(count: int) -> list[str]:
    """New strings each time. Python keeps a string's hash, so a second use of one is quicker."""
    return [f"struct.s{number}" for number in range(count)]


def each(call: Callable[[Any], object], items: Sequence[Any]) -> float:
    """Seconds per call, with the loop included and the garbage collector on."""
    gc.collect()
    start = time.perf_counter()
    for item in items:
        call(item)
    return (time.perf_counter() - start) / len(items)


def each_pair(
    call: Callable[[Any, Any], object], left: Sequence[Any], right: Sequence[Any]
) -> float:
    gc.collect()
    start = time.perf_counter()
    for first, second in zip(left, right, strict=True):
        call(first, second)
    return (time.perf_counter() - start) / len(left)


def once(call: Callable[[], object]) -> float:
    return each(lambda _: call(), [None])


def least_in_turns(preparers: Sequence[Callable[[], Job]], rounds: int) -> list[float]:
    """The least processor time of each job, which a busy machine disturbs least."""
    least = [math.inf] * len(preparers)
    for _ in range(rounds):
        for at, prepare in enumerate(preparers):
            job = prepare()
            gc.collect()
            start = time.process_time()
            job()
            least[at] = min(least[at], time.process_time() - start)
    return least


def as_dict_keys(types: Sequence[Any]) -> float:
    return each(dict.fromkeys(types).get, types)


def bytes_each(make: Callable[[Any], object], bodies: Sequence[Any]) -> float:
    """What Python's allocator holds for each struct, with its body and any table that it is in."""
    items = [list(body) for body in bodies]
    kept: list[object] = [None] * len(items)
    gc.collect()
    tracemalloc.start()
    for at, item in enumerate(items):
        kept[at] = make(item)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size / len(items)
