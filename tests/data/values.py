"""Generated types, and random values of any type in the form that `unpack` gives."""

import os
import random
from functools import cache

import typestore as ts
from tests.data.rust import from_json
from typestore.values.planning import plan_of

LEAVES = ("u8", "u8", "u16", "u32", "u64", "u128", "i8", "i32", "usize", "f32", "f64")
LEAVES += ("bool", "bool", "bool", "ref", "ref")
IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"


def form_of(rng, depth):
    """As in the corpus. Some enums have about as many variants as a byte has values."""

    def part():
        is_leaf = depth == 1 or rng.random() < 0.5
        made = rng.choice(LEAVES) if is_leaf else form_of(rng, depth - 1)
        count = rng.choice([0, 1, 2, 3, 4, 6] if not is_leaf else [0, 2, 3, 4, 5, 6, 8, 16])
        return {"array": made, "count": count} if rng.random() < 0.15 else made

    def fields(least, most):
        return [part() for _ in range(rng.randint(least, most))]

    chance = rng.random()
    if chance < 0.4:
        align = rng.choice([*[None] * 9, 2, 8, 32])
        return {"struct": fields(0, 5), "reorder": rng.random() < 0.75, "align": align}
    if chance < 0.48:
        return {"union": fields(1, 3)}
    variants = [fields(0, 3) for _ in range(rng.randint(1, 4))]
    if chance > 0.99:
        variants[1:1] = [[]] * rng.randint(249, 256)
        return {"enum": variants, "tag": None}
    return {"enum": variants, "tag": rng.choice([*[None] * 12, "u8", "i16", "u32", "u64"])}


@cache
def drawn_types():
    """Seeded. Hypothesis would take longer than the tools that check them."""
    ctx, rng = ts.Context(), random.Random(200)
    count = 2000 if IS_LONG else 150
    return [from_json(ctx, form_of(rng, rng.randint(1, 3))) for _ in range(count)]


def with_values(types, layout, seed=0):
    rng = random.Random(seed)
    return [(t, value_of(t, layout, rng)) for t in types]


def value_of(t, layout, rng, bits=None):
    """Of a union, it has one member."""
    found = layout.type_layout(t)

    def members(some):
        some = [it for it in some if not it.is_padding]
        values = [
            value_of(it.type, layout, rng, it.size_in_bits if it.is_bit_field else None)
            for it in some
        ]
        if any(it.name is None and not it.is_anonymous for it in some):
            return tuple(values)
        parts = [v if it.is_anonymous else {it.name: v} for it, v in zip(some, values, strict=True)]
        return {name: value for part in parts for name, value in part.items()}

    match found.category:
        case "boolean":
            return rng.random() < 0.5
        case "float":
            return rng.randint(-127, 127) / 4
        case "complex":
            return complex(rng.randint(-9, 9), rng.randint(-9, 9) / 2)
        case "opaque":
            return rng.randbytes(layout.store_size(t))
        case "integer" | "pointer":
            bits = bits or getattr(found.llvm_type, "width", 8 * layout.store_size(t))
            number = rng.choice([0, 1, 2**bits - 1, 2 ** (bits - 1), *[rng.getrandbits(bits)] * 3])
            if found.is_aligned:
                return number >> 12 << 12 or 4096
            if found.valid:
                low, high = found.valid
                return rng.choice([low, high, rng.randint(low, high)])
            number += number in found.unused_values
            return number - (number >> bits - 1 << bits) * found.is_signed
        case "array" if str(found.element) == "char":
            return rng.randbytes(found.count or 0)
        case "array" if found.matrix == "row_major":
            rows = [value_of(found.element, layout, rng) for _ in range(found.count)]
            return [*map(list, zip(*rows, strict=True))]
        case "array" | "vector":
            return [value_of(found.element, layout, rng) for _ in range(found.count or 0)]
        case "enum":
            variant = rng.choice([it for it in found.variants if it.is_inhabited])
            return variant.name, members(variant.members)
        case "union":
            usable = [it for it in found.members if not it.is_padding]
            usable = [it for it in usable if layout.type_layout(it.type).is_inhabited]
            return members(rng.sample(usable, min(len(usable), 1)))
    return members(found.members)


def holds(found, value):
    """Whether they are equal, but for more members in the unions of `found`."""
    if type(found) is not type(value):
        return False
    if isinstance(value, dict):
        return all(name in found and holds(found[name], it) for name, it in value.items())
    if isinstance(value, list | tuple):
        return len(found) == len(value) and all(map(holds, found, value))
    return found == value


def parts(t, value, layout, path=()):
    """The path, type and value of each scalar, and of each enum with its variant's name."""
    found = layout.type_layout(t)
    if found.category == "array":
        for at, item in enumerate(value):
            yield from parts(found.element, item, layout, (*path, str(at)))
    elif found.category in ("struct", "union", "enum"):
        if found.variants:
            yield path, t, value[0]
        variant, members = ([value[0]], value[1]) if found.variants else ([], value)
        for name, item in members.items():
            inner = found.member(".".join([*variant, name])).type
            yield from parts(inner, item, layout, (*path, *variant, name))
    else:
        yield path, t, value


def unpack_fixed(layout, t, packed):
    """As `unpack`, with no elements in an open array, as `value_of` has it."""
    return layout.unpack(t, packed, count=0 if plan_of(t, layout).tail else None)
