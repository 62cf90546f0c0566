"""Runs one contender for one round, in a process of its own, and prints its figures as JSON."""

import importlib
import json
import sys
from pathlib import Path

name, count, inputs = sys.argv[1:]
contender = importlib.import_module(f"benchmarks.contenders.{name}")
# The first pass warms the allocator and the interpreter, as it does for MLIR in C++.
contender.structs(int(count))
results = contender.structs(int(count))
if inputs:
    results |= contender.others(Path(inputs))
print(json.dumps(results))
