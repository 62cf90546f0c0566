"""ARMv7 Linux with hardware floats, by Arm's procedure call standard (AAPCS-VFP).

Up to four floats of one type go in floating-point registers, unless the function is variadic. Any
other record is passed as words, which LLVM spreads over registers and the stack.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from typestore.c.contents import contents, is_empty, natural_align
from typestore.c.convention import Convention
from typestore.c.conventions.aarch64 import homogeneous
from typestore.c.lowering import lower
from typestore.c.passing import Passing


class ArmV7(Convention):
    triple = "armv7-unknown-linux-gnueabihf"
    architectures = ("armv7", "armv7a", "armv7l", "thumbv7", "thumbv7a", "thumbv7neon", "arm")
    systems = ("linux",)
    environments = ("gnueabihf", "gnueabihft64", "musleabihf")
    pointer_size = 4
    long_size = 4
    long_double = "double"
    char_is_signed = False
    has_int128 = False
    unnamed_bit_fields_align = True
    has_variadic_rules = True

    def result(self, t: ts.Type) -> Passing:
        size = contents(t, self).size
        if not self.is_aggregate(t):
            return self.extended(t)
        if size == 0 or is_empty(t, self):
            return Passing(t, "ignored")
        if not self.is_variadic and homogeneous(t, self):
            return self.coerced(t, lower(t, self))
        if size > 4:
            return self.sret(t)
        return self.coerced(t, t.context.integer(32 if size == 3 else 8 * size))

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self.extended(t) for t in types]

    def _aggregate(self, t: ts.Type) -> Passing:
        context, found = t.context, contents(t, self)
        word = 8 if natural_align(found, self) >= 8 else 4
        if found.size == 0 or is_empty(t, self):
            return Passing(t, "ignored")
        if not self.is_variadic and (floats := homogeneous(t, self)):
            is_raised = word == 8 and natural_align(found, self) > self.layout.abi_align(floats[0])
            return self.coerced(t, lower(t, self), 8 if is_raised else None)
        if found.size > 64:
            return self.byval(t, word)
        return self.coerced(t, context.array(context.integer(8 * word), -(-found.size // word)))
