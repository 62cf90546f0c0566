"""Every answer that was recorded from clang."""

import json

import pytest

import typestore as ts
from tests.c.clang import TRIPLES, body_of
from tests.support import shared
from typestore import c


def c_type(ctx, records, spec):
    if isinstance(spec, str):
        return c.Scalar(ctx, spec)
    if "record" in spec:
        return records[spec["record"]]
    if "pointer" in spec:
        return c.Pointer(ctx, c_type(ctx, records, spec["pointer"]))
    return c.Array(ctx, c_type(ctx, records, spec["array"]), spec["count"])


def check(abi, case):
    ctx, records = ts.Context(), {}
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
        assert body_of(abi.lower(record)) == it["body"]
    it = case["function"]
    result, *params = [c_type(ctx, records, spec) for spec in (it["result"], *it["params"])]
    call = abi.lower_call(c.Function(ctx, result, params, it["variadic"]))
    assert call.declaration(it["name"]) == case["declaration"]


@pytest.mark.no_cover
@pytest.mark.parametrize("triple", [it for it in TRIPLES if "android" not in it])
def test_every_recorded_case(triple):
    name = "c_abi.jsonl" if triple in TRIPLES[:6] else "c_abi_more.jsonl"
    lines = shared(name)[0].read_text().splitlines()
    cases = [json.loads(line) for line in lines if f'"{triple}"' in line]
    assert len(cases) == 200
    for case in cases:
        try:
            check(c.Abi.for_target(triple), case)
        except AssertionError as error:
            error.add_note(case["c"])
            raise
