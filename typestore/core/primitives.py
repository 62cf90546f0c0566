"""The types with no children, which every context has from the start."""

from __future__ import annotations

from typestore.core.checks import MAX_WIDTH, as_integer, check_range
from typestore.core.roles import SCALAR, SPECIAL
from typestore.core.types import FloatType, IntegerType, SpecialType
from typestore.core.uniquer import Uniquer

FLOAT_WIDTHS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}


class Primitives(Uniquer):
    """The part of a context that makes leaves. Their keys are widths and keywords."""

    __slots__ = ("_floats", "_specials")

    def __init__(self) -> None:
        Uniquer.__init__(self)
        self._floats: dict[str, FloatType] = {}
        self._specials: dict[str, SpecialType] = {}
        for width in (1, 8, 16, 32, 64, 128):
            self.integer(width)
        for keyword, width in FLOAT_WIDTHS.items():
            real = FloatType.__new__(FloatType)
            real._keyword, real._width, real._roles = keyword, width, SCALAR
            self._floats[keyword] = self._intern(keyword, real, ())
        for keyword, roles in SPECIAL.items():
            special = SpecialType.__new__(SpecialType)
            special._keyword, special._roles = keyword, roles
            self._specials[keyword] = self._intern(keyword, special, ())

    def integer(self, width: int) -> IntegerType:
        """The integer type of this many bits, from 1 to 2**23."""
        width = as_integer(width, "an integer's width")
        found: IntegerType | None = self._table.get(width)
        if found is not None:
            return found
        check_range(width, "an integer's width", 1, MAX_WIDTH)
        new = IntegerType.__new__(IntegerType)
        new._width, new._roles = width, SCALAR
        return self._intern(width, new, ())

    @property
    def i1(self) -> IntegerType:
        """`i1`."""
        return self.integer(1)

    @property
    def i8(self) -> IntegerType:
        """`i8`."""
        return self.integer(8)

    @property
    def i16(self) -> IntegerType:
        """`i16`."""
        return self.integer(16)

    @property
    def i32(self) -> IntegerType:
        """`i32`."""
        return self.integer(32)

    @property
    def i64(self) -> IntegerType:
        """`i64`."""
        return self.integer(64)

    @property
    def i128(self) -> IntegerType:
        """`i128`."""
        return self.integer(128)

    @property
    def f16(self) -> FloatType:
        """`half`."""
        return self._floats["half"]

    @property
    def bf16(self) -> FloatType:
        """`bfloat`."""
        return self._floats["bfloat"]

    @property
    def f32(self) -> FloatType:
        """`float`."""
        return self._floats["float"]

    @property
    def f64(self) -> FloatType:
        """`double`."""
        return self._floats["double"]

    @property
    def f80(self) -> FloatType:
        """`x86_fp80`."""
        return self._floats["x86_fp80"]

    @property
    def f128(self) -> FloatType:
        """`fp128`."""
        return self._floats["fp128"]

    @property
    def ppc_f128(self) -> FloatType:
        """`ppc_fp128`."""
        return self._floats["ppc_fp128"]

    @property
    def void(self) -> SpecialType:
        """`void`."""
        return self._specials["void"]

    @property
    def label(self) -> SpecialType:
        """`label`."""
        return self._specials["label"]

    @property
    def metadata(self) -> SpecialType:
        """`metadata`."""
        return self._specials["metadata"]

    @property
    def token(self) -> SpecialType:
        """`token`."""
        return self._specials["token"]

    @property
    def x86_amx(self) -> SpecialType:
        """`x86_amx`."""
        return self._specials["x86_amx"]
