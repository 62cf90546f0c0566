"""Runs one contender for one round, in a process of its own, and prints its figures as JSON."""

import importlib
import json
import sys
from pathlib import Path

from benchmarks import trace

name, count, inputs, rows = sys.argv[1:]
contender = importlib.import_module(f"benchmarks.contenders.{name}")
# A short pass warms the code, as in C++. The timed one then takes new memory, as a compiler would.
contender.structs(500)
results = contender.structs(int(count))
if hasattr(contender, "replay") and (steps := trace.load(Path(inputs))):
    contender.replay(steps[:500])
    results[trace.ROW] = contender.replay(steps)
if rows == "all":
    results |= contender.others(Path(inputs))
print(json.dumps(results))
