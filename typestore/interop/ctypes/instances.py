"""What our record classes add to ctypes' own: no unknown members, and aligned memory."""

from __future__ import annotations

import ctypes
import sys
from functools import cache
from typing import Any

from typestore.support.arguments import choices

# What Python's allocator, which ctypes uses, is sure to give.
_USUAL_ALIGNMENT = 2 * ctypes.sizeof(ctypes.c_void_p)


def empty_class(name: str, is_union: bool, **attributes: object) -> Any:
    base: Any = ctypes.Union if is_union else ctypes.Structure
    # With no dict, an instance refuses a misspelled member. `copy` and `pickle` still ask for one.
    attributes |= {"__slots__": ("__weakref__",), "__dict__": property(lambda _: {})}
    # Before 3.13, no class is aligned to more than the usual.
    maker = _metaclass(base.__class__) if sys.version_info >= (3, 13) else base.__class__
    return maker(name, (base,), {**attributes, "__init__": _initialize})


def align_instances(made: Any) -> None:
    """For a class that has its fields. ctypes would ignore its alignment when it makes one."""
    if ctypes.alignment(made) > _USUAL_ALIGNMENT:
        made.__new__ = staticmethod(_new_aligned)
        made.from_buffer_copy = classmethod(_aligned_copy)


def _initialize(self: Any, /, *values: Any, **named: Any) -> None:
    """Positional arguments go to the members in the order of declaration, and skip padding."""
    made = type(self)
    order = getattr(made, "_in_order_", None)
    if order is not None:
        if len(values) > len(order):
            raise TypeError("too many initializers")
        values, named = (), dict(**dict(zip(order, values, strict=False)), **named)
    for name in named:
        if not hasattr(getattr(made, name, None), "__set__"):
            known = [it for it in dir(made) if _is_member(made, it)]
            raise TypeError(
                f"{made.__name__} has no member named {name[:80]!r}; it has {choices(known)}"
            )
    base = ctypes.Union if isinstance(self, ctypes.Union) else ctypes.Structure
    base.__init__(self, *values, **named)


def _is_member(made: Any, name: str) -> bool:
    is_ours = name.startswith(("@", "_alignment")) or name in ("__dict__", "__weakref__")
    return name in vars(made) and hasattr(vars(made)[name], "__set__") and not is_ours


def _new_aligned(made: Any, /, *values: Any, **named: Any) -> Any:
    align = ctypes.alignment(made)
    room = bytearray(ctypes.sizeof(made) + align)
    return made.from_buffer(room, -ctypes.addressof(ctypes.c_char.from_buffer(room)) % align)


def _aligned_copy(made: Any, source: Any, offset: int = 0, /) -> Any:
    data, copy = type(made).from_buffer_copy(made, source, offset), _new_aligned(made)
    ctypes.memmove(ctypes.addressof(copy), ctypes.addressof(data), ctypes.sizeof(made))
    return copy


@cache
def _metaclass(base: Any) -> Any:
    """With it, `Record * 3` has aligned instances too."""

    def array_of(element: Any, length: int) -> Any:
        plain = base.__mul__(element, length)
        if ctypes.alignment(plain) <= _USUAL_ALIGNMENT:
            return plain
        if "_aligned_" not in vars(plain):
            plain._aligned_ = _metaclass(plain.__class__)(plain.__name__, (plain,), {})
            align_instances(plain._aligned_)
        return plain._aligned_

    return type(base.__name__, (base,), {"__mul__": array_of, "__rmul__": array_of})
