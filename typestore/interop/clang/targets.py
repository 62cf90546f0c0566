"""What ties a header's types to the target that they were read for."""

from __future__ import annotations

import re

from typestore import c, data
from typestore.errors import UnsupportedTypeError
from typestore.layout.data_layout import DataLayout
from typestore.types.types import Type

# All that can make one text mean other types on another target: the preprocessor and its macros,
# attributes, an enum's choice of integer, and any count or width that is not a plain number.
_MAY_DEPEND_ON_TARGET = re.compile(
    rb"""[#%?'"\\]|\b_(?!Bool\b|Complex\b|Atomic\b)|sizeof|alignof|alignas|typeof|enum|linux|unix"""
    rb"|\[(?!\s*\d*\s*\])|:(?!\s*\d+\s*[;,])"
)


def may_depend_on_target(text: bytes) -> bool:
    return _MAY_DEPEND_ON_TARGET.search(text) is not None


def usual_triple(layout: DataLayout) -> str:
    """One spelling for each target, so that types which were read for it are equal."""
    assert layout._target is not None
    parts = layout._target.parts
    architecture, variant = layout._target.name.split(" ")[:2]
    if architecture == "arm" and re.search(r"m($|\.)", variant):
        architecture = "thumb"
    plain = "i686" if architecture == "x86" else architecture + variant
    system = {"darwin": "macos"}.get(parts.system, parts.system)
    environment = parts.environment or ("gnu" if system == "linux" else "")
    rest = ["apple" if parts.is_apple_system else "unknown", system or "none", environment]
    for name in (plain, parts.spelled_architecture):
        triple = "-".join(filter(None, [name, *rest]))
        try:
            if DataLayout.for_target(triple)._key == layout._key:
                return triple
        except UnsupportedTypeError:
            continue
    return layout._target.triple


def tied(t: Type, target: str | None) -> Type:
    """The same type, with its `target`. A record or an enum has that already."""
    ctx = t.context
    match t:
        case c.Scalar():
            return c.Scalar(ctx, t.name, target)
        case c.Pointer():
            # A callback is defined from the pointee alone.
            is_callback = isinstance(t.pointee, c.Function)
            return c.Pointer(ctx, tied(t.pointee, target) if is_callback else t.pointee, target)
        case c.Array():
            return c.Array(ctx, t.element, t.count, target)
        case c.Atomic():
            return c.Atomic(ctx, t.type, target)
        case c.Function():
            return c.Function(ctx, t.result, t.params, t.variadic, target)
        case data.Vector():
            return data.Vector(ctx, tied(t.element, target), t.count)
    return t
