"""Hostile and extreme inputs, in a process that may use 2 GiB."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

pytest.importorskip("resource", reason="the cap on memory needs Unix")

PRELUDE = """
import pickle, resource
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import pytest
import typestore as ts
from tests.support import nested
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir, spirv
ctx, layout = ts.Context(), ts.DataLayout("")
"""
HOSTILE = """
for parse, before in [
    (llvm.parse_type, ""), (llvm.parse_module, "%a = type "), (debuginfo.parse_llvm, "%a = type "),
    (mlir.parse_type, ""), (mlir.parse_module, "!a = "), (debuginfo.parse_mlir, "module "),
]:
    with pytest.raises((ts.LimitError, ts.ParseError)):
        parse(ctx, before + "{" * 50_000_000)
    if parse is not debuginfo.parse_mlir:
        with pytest.raises(ts.ParseError, match="width must be from"):
            parse(ctx, before + "i" + "9" * 5_000_000)
"""
EXTREME = """
from llvmlite import ir
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import from_llvmlite, to_llvmlite
from typestore.interop.numpy import to_dtype

deep, doubled = (ctx.define(f"w{n}", [nested(ctx.i8, d, n)]) for d, n in ((90_000, 1), (50, 2)))
for root, size in ((deep, 1), (doubled, 2**50)):
    indices = layout.indices_at(root, size - 1)
    assert layout.alloc_size(root) == size == layout.offset_of(root, indices) + 1
    assert ts.indexed_type(root, indices) is ctx.i8 and root.is_sized and not root.is_scalable
    assert root.body[0].get_as_key().hash_key() != root.get_as_key().hash_key()
    assert len(repr(root.body[0])) <= 200
    assert debuginfo.describe(root, layout).size_in_bits == 8 * size
    assert from_llvmlite(ctx, to_llvmlite(root, ir.Context())) is root
    wider = ts.replace([root], {ctx.i8: ctx.i16})[root]
    assert not ts.equivalent(root, wider) and ts.fingerprint(root) != ts.fingerprint(wider)
    for convert in (to_ctypes, lambda it: to_dtype(it, layout)):
        with pytest.raises(ts.LimitError):
            convert(root)
assert llvm.parse_module(ctx, llvm.format_definitions([deep])).structs["w1"] is deep
assert mlir.parse_module(ctx, mlir.format_module([deep])).structs["w1"] is deep
assert spirv.format_module([doubled]).count("OpTypeStruct") == 51
for write, root in ((llvm.format_body, doubled), (mlir.format_type, doubled)):
    with pytest.raises(ts.LimitError):
        write(root)
with pytest.raises(ts.UnsupportedTypeError, match="255 deep"):
    spirv.format_module([deep])
copy = pickle.loads(pickle.dumps(deep))
assert ts.link(ctx, copy.context)[copy] is deep and ts.verify(ctx) == []

target = ctx.i8
for _ in range(30_000):
    target = ctx.target("t", [target])
assert str(to_llvmlite(target, ir.Context())) == str(target)
"""


@pytest.mark.parametrize("script", [HOSTILE, EXTREME], ids=["hostile", "extreme"])
def test_under_a_cap_of_2_gib(script):
    # numpy's BLAS reserves address space for each core.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
