"""A writer that is called again keeps nothing more."""

import gc
import tracemalloc

import pytest

from typestore import c
from typestore.formats import llvm, mlir, spirv


@pytest.mark.parametrize("has_user_kinds", [False, True])
@pytest.mark.parametrize(
    "write",
    [
        llvm.format_definitions,
        lambda roots: llvm.format_body(*roots),
        spirv.format_module,
        mlir.format_module,
    ],
)
def test_a_declared_struct_makes_no_call_leak(ctx, write, has_user_kinds):
    declared = ctx.identified("declared")
    roots = [ctx.define("s", [ctx.pointer(declared), declared])]
    if has_user_kinds:
        c.Scalar(ctx, "int")
    write(roots)
    tracemalloc.start()
    try:
        for _ in range(100):
            write(roots)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 10_000
