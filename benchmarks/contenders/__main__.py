"""Runs one contender for one round, in a process of its own, and prints its figures as JSON."""

import importlib
import json
import sys
from pathlib import Path

name, count, inputs = sys.argv[1:]
contender = importlib.import_module(f"benchmarks.contenders.{name}")
# A short pass warms the code, as in C++. The timed one then takes new memory, as a compiler would.
contender.structs(500)
results = contender.structs(int(count))
if inputs:
    results |= contender.others(Path(inputs))
print(json.dumps(results))
