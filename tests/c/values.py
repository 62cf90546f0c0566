"""Chooses the bytes of each scalar in a C value, for tests that send the value somewhere."""

from typing import NamedTuple

import typestore as ts
from tests.c.source import declare
from typestore import c
from typestore.c.scalars import FLOATS, OPTIONAL_FLOATS


class Leaf(NamedTuple):
    """A scalar in a value. The path has member names, array indices, the halves of a complex, and
    the type in an `_Atomic`."""

    path: tuple
    type: c.CType
    data: bytes

    def in_c(self, variable, prefix=""):
        for step in self.path:
            if step in HALVES:
                variable = f"{step} {variable}"
            elif isinstance(step, ts.Type):
                variable = f"(*({declare(step, '', prefix)} *)&{variable})"
            else:
                variable += f"[{step}]" if isinstance(step, int) else f".{step}"
        return variable


HALVES = ("__real__", "__imag__")


def is_float(t):
    return isinstance(t, c.Scalar) and t.name in (*FLOATS, *OPTIONAL_FLOATS)


def half_of(t):
    is_complex = isinstance(t, c.Scalar) and t.name.endswith(" _Complex")
    return c.Scalar(t.context, t.name.removesuffix(" _Complex")) if is_complex else None


def leaves(abi, t, random, path=(), bits=None):
    """Of a union, those of one member. Of an array, those of the first and the last element."""
    if isinstance(t, c.Record):
        members = [it for it in t.members if it.name or it.bits is None]
        for it in random.sample(members, 1) if t.union and members else members:
            yield from leaves(abi, it.type, random, (*path, it.name) if it.name else path, it.bits)
    elif isinstance(t, c.Array):
        for index in sorted({0, t.count - 1}) if t.count else ():
            yield from leaves(abi, t.element, random, (*path, index))
    elif isinstance(t, c.Atomic):
        inside = list(leaves(abi, t.type, random, (*path, t.type)))
        is_scalar = [it.type for it in inside] == [t.type]
        yield from [Leaf(path, t, inside[0].data)] if is_scalar else inside
    elif half := half_of(t):
        for step in HALVES:
            yield from leaves(abi, half, random, (*path, step))
    elif not (isinstance(t, c.Scalar) and t.name == "void"):
        yield Leaf(path, t, _data(abi, t, bits, random))


def _data(abi, t, bits, random):
    size = abi.layout.store_size(abi.lower(t))
    if isinstance(t, c.Pointer):
        return random.randbytes(size)
    if isinstance(t, ts.VectorType):  # No element is a NaN, which a move may change.
        return bytes([random.randrange(1, 0x70) for _ in range(size)])
    if is_float(t):
        # A normal number in every format, x87's with its explicit leading bit too.
        return (random.randbytes(size) + bytes([random.randrange(128, 256), 0x25, 0x40]))[-size:]
    t = t.integer if isinstance(t, c.Enum) else t
    bits = 1 if t.name == "_Bool" else bits or 8 * size
    value = random.getrandbits(bits) - abi.is_signed(t) * 2 ** (bits - 1)
    return value.to_bytes(size, "little", signed=abi.is_signed(t))
