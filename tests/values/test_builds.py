"""The compiled codec against the pure one, on good and on damaged bytes and values."""

import random
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.data.values import value_of
from tests.values import codecs
from typestore import strategies
from typestore.strategies import c_types

LAYOUTS = st.sampled_from(codecs.LAYOUTS)
TYPES = strategies.data_types() | strategies.c_records(features=c_types.FEATURES)


@settings(max_examples=settings().max_examples // 2)
@given(TYPES, LAYOUTS, st.integers(0, 2**32))
def test_generated_types_agree(t, layout, seed):
    rng = random.Random(seed)
    if not layout.type_layout(t).is_inhabited:
        assert not codecs.check(layout, t, bytes(layout.alloc_size(t)), rng)
        return
    packed = bytearray(codecs.agreed("pack", layout, t, value_of(t, layout, rng)))
    assert codecs.check(layout, t, packed, rng)
    for _ in range(3 if packed else 0):
        packed[rng.randrange(len(packed))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
        codecs.check(layout, t, packed, rng)
    codecs.check(layout, t, packed[:-1], rng)


def test_odd_types_agree_on_any_bytes():
    rng = random.Random(0)
    for at in range(len(codecs.odd_types())):
        for fill in ([0, 0, 0, 1], [0, 255], [0x7F, 0xFF, 0x80, 0xF0, 1], range(256)) * 3:
            codecs.check_bytes(bytes([at, *rng.randbytes(3), *rng.choices(fill, k=48)]))


@pytest.mark.parametrize("layout", codecs.LAYOUTS, ids=["little", "big"])
def test_odd_types_agree_on_odd_values(layout):
    for t in codecs.odd_types():
        results = [codecs.agreed("pack", layout, t, it) for it in codecs.ODD_VALUES]
        assert None in results


@pytest.mark.parametrize("name", ["f16", "bf16", "f32"])
def test_short_floats_agree_at_and_beside_each_kind_of_tie(name):
    t, layout, rng = getattr(ts.Context(), name), codecs.LAYOUTS[0], random.Random(0)
    size = layout.alloc_size(t)
    infinity = int.from_bytes(layout.pack(t, float("inf")), "little")
    normal = infinity & -infinity
    edges = [it + step for it in (2, normal, infinity - 2) for step in (-2, -1, 0)]
    for bits in [*edges, *[rng.randrange(infinity - 1) for _ in range(40)]]:
        low, high = [
            codecs.agreed("unpack", layout, t, it.to_bytes(size, "little"), 0, None)
            for it in (bits, bits + 1)
        ]
        for tie in ((low + high) / 2, high + (high - low) / 2):
            (exact,) = struct.unpack("q", struct.pack("d", tie))
            for near in struct.unpack("3d", struct.pack("3q", exact - 1, exact, exact + 1)):
                assert codecs.agreed("pack", layout, t, -near) or near > high
