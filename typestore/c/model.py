"""A target's data model: the sizes of C's scalars, and which rules of record layout it follows."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import ClassVar

import typestore as ts
from typestore.c import scalars
from typestore.c.checks import require

MODELS: list[DataModel] = []


class DataModel:
    """A subclass with a `triple` describes a target, and has its one instance in `MODELS`."""

    triple: ClassVar[str]
    # The other triples with these rules, by the parts that `ts.parse_triple` gives.
    architectures: ClassVar[tuple[str, ...]]
    systems: ClassVar[tuple[str, ...]] = ("linux", "freebsd", "")
    environments: ClassVar[tuple[str, ...]] = ("", "gnu", "musl")

    pointer_size: ClassVar[int] = 8
    long_size: ClassVar[int] = 8
    long_double: ClassVar[str] = "fp128"
    char_is_signed: ClassVar[bool] = True
    has_int128: ClassVar[bool] = True
    record_rules: ClassVar[str] = "gcc"
    """Or "msvc", or "mingw", which is gcc's with bit-fields much like MSVC's."""
    splits_long_double: ClassVar[bool] = False
    """On x86-64, whether a union may have the halves of one in two kinds of register."""
    unnamed_bit_fields_align: ClassVar[bool] = False
    has_fast_unaligned_access: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "triple" in vars(cls):
            MODELS.append(cls())

    @cached_property
    def layout(self) -> ts.DataLayout:
        return ts.DataLayout.for_target(self.triple)

    def lower_scalar(self, context: ts.Context, name: str) -> ts.Type:
        if name in scalars.COMPLEX_PARTS:
            return context.literal([self.lower_scalar(context, scalars.COMPLEX_PARTS[name])] * 2)
        if name in ("long", "unsigned long"):
            return context.integer(8 * self.long_size)
        if name.endswith("__int128") and not self.has_int128:
            raise ts.UnsupportedTypeError(f"{name} does not exist on {self.triple}")
        if name in scalars.INTEGER_SIZES:
            return context.integer(8 * scalars.INTEGER_SIZES[name])
        others = {
            "float": context.f32,
            "double": context.f64,
            "x86_fp80": context.f80,
            "fp128": context.f128,
        }
        return others[self.long_double if name == "long double" else name]


@lru_cache(maxsize=256)
def model_named(triple: str) -> DataModel | None:
    try:
        parts, layout = ts.parse_triple(triple), ts.DataLayout.for_target(triple)
    except ts.UnsupportedTypeError:
        return None
    for it in MODELS:
        is_named = parts.spelled_architecture in it.architectures and parts.system in it.systems
        if is_named and parts.environment in it.environments and layout == it.layout:
            return it
    return None


def unknown_abi(triple: str) -> str:
    known = ", ".join([it.triple for it in MODELS])
    return f"the C ABI of {triple[:80]!a} is not known; use one of these: {known}"


def model_of(layout: ts.Layout) -> DataModel:
    """The rules for C's types under a layout, which must have been made from a triple."""
    require(layout, ts.Layout, "the layout")
    triple = layout.triple
    if triple is None:
        raise ts.UnsizedTypeError(
            "a C type depends on the target; measure it with DataLayout.for_target(triple), or "
            "use `abi.lower(t)` in its place"
        )
    model = model_named(triple)
    if model is None:
        raise ts.UnsizedTypeError(unknown_abi(triple))
    return model
