"""The types with no children, which every context has from the start."""

from __future__ import annotations

from collections.abc import Mapping

from typestore.engine.uniquer import Uniquer, add
from typestore.support.arguments import as_integer, check_range
from typestore.types.checks import MAX_WIDTH
from typestore.types.roles import SCALAR, SPECIAL
from typestore.types.types import FLOAT_WIDTHS, FloatType, IntegerType, SpecialType, Type


class Primitives(Uniquer):
    """The part of a context that makes leaves. Their keys are widths and keywords."""

    __slots__ = ("_floats", "_integers", "_keywords", "_specials")

    def __init__(self) -> None:
        Uniquer.__init__(self)
        self._integers = {width: self.integer(width) for width in (1, 8, 16, 32, 64, 128)}
        self._floats: dict[str, FloatType] = {
            keyword: add(self, FloatType, keyword, False, (), SCALAR) for keyword in FLOAT_WIDTHS
        }
        self._specials: dict[str, SpecialType] = {
            keyword: add(self, SpecialType, keyword, False, (), SPECIAL[keyword])
            for keyword in SPECIAL
        }
        self._keywords: dict[str, Type] = {**self._floats, **self._specials}

    def integer(self, width: int) -> IntegerType:
        """The integer type of this many bits, from 1 to 2**23.

        >>> from typestore import Context
        >>> Context().integer(24)
        <IntegerType i24>
        """
        width = as_integer(width, "an integer's width")
        found: IntegerType | None = self._table.find(IntegerType, width, False, ())
        if found is not None:
            return found
        check_range(width, "an integer's width", 1, MAX_WIDTH)
        new: IntegerType = add(self, IntegerType, width, False, (), SCALAR)
        return new

    @property
    def i1(self) -> IntegerType:
        """`i1`."""
        return self._integers[1]

    @property
    def i8(self) -> IntegerType:
        """`i8`."""
        return self._integers[8]

    @property
    def i16(self) -> IntegerType:
        """`i16`."""
        return self._integers[16]

    @property
    def i32(self) -> IntegerType:
        """`i32`."""
        return self._integers[32]

    @property
    def i64(self) -> IntegerType:
        """`i64`."""
        return self._integers[64]

    @property
    def i128(self) -> IntegerType:
        """`i128`."""
        return self._integers[128]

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


def keyword_types(context: Primitives) -> Mapping[str, Type]:
    """The floats and the special types, by the keywords that LLVM spells them with."""
    return context._keywords
