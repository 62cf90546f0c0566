"""Every answer that was recorded from clang."""

import json
import re

import pytest

import typestore as ts
from tests.c.clang import body_of
from tests.support import shared
from typestore import c

_ENUMS = {"enum mode": "unsigned int", "enum wide": "long long", "enum tiny": "unsigned char"}


def c_type(ctx, records, spec):
    if isinstance(spec, str) and spec.startswith("_Atomic("):
        return c.Atomic(ctx, c_type(ctx, records, spec[8:-1]))
    if isinstance(spec, str) and spec.startswith("enum "):
        integer = "int" if records["is msvc"] else _ENUMS[spec]
        return c.Enum(ctx, spec[5:], [("A", 0)], c.Scalar(ctx, integer))
    if isinstance(spec, str) and (vector := re.fullmatch(r"([fiu])(\d+)x(\d+)", spec)):
        element = getattr(ctx, vector[1].replace("u", "i") + vector[2])
        return ctx.vector(element, int(vector[3]))
    if isinstance(spec, str):
        return c.Scalar(ctx, spec)
    if "record" in spec:
        return records[spec["record"]]
    if "pointer" in spec:
        return c.Pointer(ctx, c_type(ctx, records, spec["pointer"]))
    return c.Array(ctx, c_type(ctx, records, spec["array"]), spec["count"])


def check(abi, case):
    ctx, records = ts.Context(), {"is msvc": "msvc" in abi.triple}
    for it in case["records"]:
        record = records[it["name"]] = c.Record(ctx, it["name"], it["union"])
        members = [
            c.Member(m["name"], c_type(ctx, records, m["type"]), bits=m["bits"], align=m["align"])
            for m in it["members"]
        ]
        record.define(members, packed=it["packed"], align=it["align"])
        assert (abi.size_of(record), abi.align_of(record)) == (it["size"], it["alignment"])
        assert list(abi.offsets_in_bits(record)) == it["offsets_in_bits"]
        found = abi.layout.type_layout(record)
        assert (found.size, found.align) == (it["size"], it["alignment"])
        assert [m.offset_in_bits for m in found.members] == it["offsets_in_bits"]
        assert [m.name for m in found.members] == [m["name"] for m in it["members"]]
        assert "body" not in it or body_of(abi.lower(record)) == it["body"]
    it = case["function"]
    result, *params = [c_type(ctx, records, spec) for spec in (it["result"], *it["params"])]
    call = abi.lower_call(c.Function(ctx, result, params, it["variadic"]))
    assert call.declaration(it["name"]) == case["declaration"]


@pytest.mark.no_cover
@pytest.mark.parametrize(
    ("name", "count"), [("c_abi", 1200), ("c_abi_more", 1000), ("c_targets", 480), ("c_types", 550)]
)
def test_every_recorded_call(name, count):
    cases = map(json.loads, shared(f"{name}.jsonl")[0].read_text().splitlines())
    cases = [it for it in cases if it["declaration"]]
    assert len(cases) == count
    for case in cases:
        try:
            check(c.Abi.for_target(case["target"]), case)
        except AssertionError as error:
            error.add_note(f"{case['target']}\n{case['c']}")
            raise
