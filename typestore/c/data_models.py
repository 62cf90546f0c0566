"""C's data model on each target: the sizes of its scalars, and its rules for records.

The rows were recorded from clang 22, and the tests compare each one with it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from typestore.c import scalars
from typestore.errors import UnsizedTypeError, UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.targets import Triple
from typestore.layout.targets.triples import APPLE_SYSTEMS as _APPLE
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.types import Type

_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_FLOATS |= {"x86_fp80": "f80", "fp128": "f128", "ppc_fp128": "ppc_f128"}


@dataclass(frozen=True, slots=True, eq=False)
class DataModel:
    """Sizes are in bytes, and a float's format has its name in LLVM."""

    triple: str
    layout: DataLayout = field(repr=False)
    target_name: str = field(repr=False)
    pointer_size: int
    long_size: int
    """That of a pointer, unless a row says otherwise."""
    has_int128: bool
    """Whether pointers have 8 bytes, unless a row says otherwise."""
    int_size: int = 4
    long_long_size: int = 8
    aligned_to_size: str = ""
    """An integer type that C aligns to its size, though LLVM aligns it less."""
    double: str = "double"
    long_double: str = "double"
    char_is_signed: bool = True
    has_float16: bool = False
    has_bfloat16: bool = False
    has_float128: bool = False
    largest_vector_align: int = 2**28
    largest_padded_atomic: int = 0
    """Up to this size, an `_Atomic` type is padded to a power of two, and aligned to that."""
    record_rules: Literal["gcc", "mingw", "msvc"] = "gcc"
    """MinGW's are gcc's, with bit-fields much like MSVC's."""
    unnamed_bit_fields_align: bool = False
    bit_fields_ignore_type: bool = False
    """Whether a bit-field takes the next free bit, whatever its type."""
    zero_width_align: int = 1
    """The least alignment of a bit-field of no width."""
    bit_fields_ignore_aligned: bool = False
    """Whether `aligned` moves a bit-field only if it would straddle two units."""
    has_fast_unaligned_access: bool = False

    def has_scalar(self, name: str) -> bool:
        if name.endswith("__int128"):
            return self.has_int128
        optional = {
            "_Float16": self.has_float16,
            "__bf16": self.has_bfloat16,
            "__float128": self.has_float128,
        }
        return optional.get(scalars.COMPLEX_PARTS.get(name, name), True)

    def lower_scalar(self, context: Context, name: str) -> Type:
        """The LLVM type that holds a scalar in memory."""
        if not self.has_scalar(name):
            raise UnsupportedTypeError(f"{name} does not exist on {self.triple}")
        if name in scalars.COMPLEX_PARTS:
            return context.literal([self.lower_scalar(context, scalars.COMPLEX_PARTS[name])] * 2)
        if name in scalars.INTEGER_SIZES:
            sizes = {"int": self.int_size, "long": self.long_size, "long long": self.long_long_size}
            size = sizes.get(name.removeprefix("unsigned "), scalars.INTEGER_SIZES[name])
            return context.integer(8 * size)
        formats = {"double": self.double, "long double": self.long_double}
        formats |= {"_Float16": "half", "__bf16": "bfloat", "__float128": "fp128"}
        held: Type = getattr(context, _FLOATS[formats.get(name, name)])
        return held


_X86, _ARM, _AARCH64 = "x86|x86_64", "arm|armeb", "aarch64.*"
_UNSIGNED: dict[str, Any] = {"char_is_signed": False}
_QUAD: dict[str, Any] = {"long_double": "fp128"}
_NO_QUAD: dict[str, Any] = {"long_double": "double"}
_HALVES: dict[str, Any] = {"has_float16": True, "has_bfloat16": True}
_FAST: dict[str, Any] = {"has_fast_unaligned_access": True}
_UNNAMED: dict[str, Any] = {"unnamed_bit_fields_align": True}
_OLD_ARM: dict[str, Any] = {"bit_fields_ignore_type": True, "zero_width_align": 4, **_UNNAMED}

# A pattern for the architecture, one for "system-environment-format/spelled architecture", and
# what is true of a target that fits both. A later row overrides an earlier one.
_ROWS: list[tuple[str, str, dict[str, Any]]] = [
    (_X86, "", {"long_double": "x86_fp80", **_FAST}),
    ("x86", "", {"largest_padded_atomic": 8}),
    ("x86_64", "", {"largest_padded_atomic": 16, "has_int128": True, **_HALVES}),
    (_X86, "(linux|freebsd|netbsd|openbsd|dragonfly|solaris|haiku|hurd)-", {"has_float128": True}),
    ("x86_64", "managarm-", {"has_float128": True}),
    (_X86, "windows-gnu-", {"has_float128": True}),
    ("x86_64", "linux-(android|ohos)", _QUAD),
    ("x86", "linux-android", {**_NO_QUAD, **_HALVES}),
    ("x86", "elfiamcu-", _NO_QUAD),
    ("x86", f"({_APPLE})-", {"largest_vector_align": 16}),
    ("x86_64", f"({_APPLE})-|.*-macho/", {"largest_vector_align": 16}),
    ("x86_64", "ps[45]-", {"bit_fields_ignore_aligned": True}),
    (_AARCH64, "", {**_QUAD, **_UNSIGNED, **_HALVES, **_UNNAMED, **_FAST, "has_int128": True}),
    (_AARCH64, "", {"largest_vector_align": 16, "largest_padded_atomic": 16}),
    ("aarch64", f"({_APPLE})-", {**_NO_QUAD, "unnamed_bit_fields_align": False}),
    ("aarch64_32", "", {**_NO_QUAD, **_OLD_ARM}),
    (_ARM, "", {**_UNSIGNED, **_UNNAMED, **_FAST, "has_float16": True}),
    (_ARM, "", {"largest_vector_align": 8, "largest_padded_atomic": 8}),
    (_ARM, r".*/.*v(6s?m|7e?m|8m\.|8\.1m)", {"largest_padded_atomic": 4}),
    (_ARM, r".*/.*v([45]|6s?m|8m\.base)", {"has_fast_unaligned_access": False}),
    (_ARM, f"(openbsd|haiku|fuchsia|windows|{_APPLE})-|[^-]*-[^-]*hf", {"has_bfloat16": True}),
    (_ARM, "[^-]*-(gnu-|android)", {"largest_vector_align": 2**28}),
    (f"{_ARM}|{_AARCH64}", f"(windows|{_APPLE})-", {"char_is_signed": True}),
    ("ppc.*", "", {"long_double": "ppc_fp128", **_UNSIGNED, **_FAST, "largest_padded_atomic": 4}),
    ("ppc64.*", "", {"largest_padded_atomic": 16}),
    ("ppc.*", "(freebsd|openbsd|liteos)-|[^-]*-(musl|ohos)", _NO_QUAD),
    ("ppc|ppcle", "netbsd-|.*/powerpcspe", _NO_QUAD),
    ("mips|mipsel|csky|xtensa|loongarch32", "", {"largest_padded_atomic": 4}),
    ("mips64.*", "", {**_QUAD, "has_int128": True, "largest_padded_atomic": 8}),
    ("mips64.*", "freebsd-", _NO_QUAD),
    ("riscv.*", "", {**_QUAD, **_UNSIGNED, **_HALVES, "largest_padded_atomic": 16}),
    ("loongarch.*", "", {**_QUAD, **_HALVES}),
    ("loongarch64", "", {"largest_padded_atomic": 8, **_FAST}),
    ("systemz", "", {**_QUAD, **_UNSIGNED, **_FAST, "has_float16": True}),
    ("systemz", "", {"largest_padded_atomic": 16}),
    ("sparc.*|ve", "", {**_QUAD, "largest_padded_atomic": 8}),
    ("wasm.*", "", {**_QUAD, **_FAST, "has_int128": True, "has_float128": True}),
    ("wasm.*|bpf.*|amdgcn|r600|hexagon", "", {"largest_padded_atomic": 8}),
    ("wasm32", "linux-muslwali", {"long_size": 8}),
    ("spir.*", "", {"long_size": 8, "has_int128": False}),
    ("spirv64", "amdhsa-", {"has_int128": True, "largest_padded_atomic": 8}),
    ("spir.*|nvptx.*|amdgcn", "", _HALVES),
    ("dxil|r600|hexagon", "", {"has_float16": True}),
    ("arc|csky|ve|xcore|xtensa", "", _UNNAMED),
    ("csky|hexagon|msp430|xcore|xtensa", "", _UNSIGNED),
    ("avr|msp430", "", {"int_size": 2, "long_size": 4}),
    ("avr|tce.*", "", {"double": "float", "long_double": "float"}),
    ("tce.*", "", {"long_long_size": 4}),
    ("m68k", "", {"aligned_to_size": "long long"}),
    ("amdgcn|ve|spirv64", "", {"aligned_to_size": "__int128"}),
    ("x86_64", "windows-.*-(coff|elf)/|uefi-", {"long_size": 4}),
    ("x86_64", "windows-(msvc|itanium|coreclr|)-(coff|elf)/|uefi-", _NO_QUAD),
    ("x86", "windows-(msvc|itanium|coreclr|)-", _NO_QUAD),
    (_AARCH64, "windows-", {"long_size": 4, **_NO_QUAD}),
    ("x86_64", "windows-cygnus-", {"long_size": 8}),
    (".*", "windows-gnu-", {"record_rules": "mingw"}),
    (".*", "windows-msvc-", {"record_rules": "msvc"}),
    ("x86_64", "uefi-", {"record_rules": "msvc"}),
]  # fmt: skip

# Systems and environments whose rules no row can give.
_REFUSED = {
    "aix": "AIX, where a record that starts with a double has two alignments",
    "zos": "z/OS, which has its own rules for bit-fields",
    "gnu_ilp32": "AArch64's ILP32, where clang's C and its back end disagree",
}


def model_of(layout: Layout) -> DataModel:
    """The rules for C's types under a layout, which must have been made from a triple."""
    triple = layout._triple if isinstance(layout, DataLayout) else None
    if triple is None:
        require(layout, Layout, "the layout")
        raise UnsizedTypeError(
            "a C type depends on the target; measure it with DataLayout.for_target(triple), or "
            "use `abi.lower(t)` in its place"
        )
    return _model_named(triple)


@lru_cache(maxsize=256)
def _model_named(triple: str) -> DataModel:
    layout = DataLayout.for_target(triple)
    assert layout._target is not None
    parts, pointer_size = layout._target.parts, layout._specification.pointer(0).bits // 8
    if refused := _REFUSED.get(parts.system) or _REFUSED.get(parts.environment):
        raise UnsupportedTypeError(
            f"C's types cannot be measured on {triple}: typestore lacks the rules of {refused}"
        )
    facts: dict[str, Any] = {"long_size": pointer_size, "has_int128": pointer_size == 8}
    for row in _ROWS:
        facts |= row[2] if _fits(row, parts) else {}
    if parts.architecture in ("arm", "armeb") and "i64:64-v128:64" not in str(layout):
        # The data layout tells which of ARM's calling standards the system follows.
        facts |= {**_OLD_ARM, "largest_vector_align": 2**28}
    return DataModel(layout._target.triple, layout, layout._target.name, pointer_size, **facts)


def _fits(row: tuple[str, str, object], parts: Triple) -> bool:
    rest = f"{parts.system}-{parts.environment}-{parts.object_format}/{parts.spelled_architecture}"
    return bool(re.fullmatch(row[0], parts.architecture) and re.match(row[1], rest))
