"""What a target's processors have, where LLVM's default one lacks its float registers."""

from __future__ import annotations

import re
from typing import NamedTuple

from typestore.layout.targets import Target, Triple

# The least floating-point unit of each later ARM version whose default has none.
_ARM_FLOATS = {
    "v7r": "+vfp3d16",
    "v7em": "+vfp4d16sp",
    "v8m.main": "+fp-armv8d16sp",
    "v8.1m.main": "+fp-armv8d16sp",
}


class Processor(NamedTuple):
    """`features` go on every function. The other two are RISC-V's flags for an object file."""

    features: str = ""
    abi: str = ""
    instruction_set: str = ""

    @property
    def warns_of_intrinsics(self) -> bool:
        """LLVM 22 drops an intrinsic's features, and then prints that it ignores `target-abi`."""
        return self.abi.endswith(("f", "d"))


def processor_of(target: Target | None) -> Processor:
    if target is None:
        return Processor()
    parts = target.parts
    if parts.architecture.startswith("riscv"):
        return _risc_v(parts)
    if parts.architecture in ("arm", "armeb") and parts.environment.endswith("hf"):
        version = re.sub("^(arm|thumb)(eb)?|eb$", "", parts.spelled_architecture)
        if re.fullmatch("|v6[hjklz]*", version):
            # ARMv6's Thumb has no float instructions, so clang uses ARM's own.
            return Processor("+vfp2" + ",-thumb-mode" * ("thumb" in parts.spelled_architecture))
        return Processor(_ARM_FLOATS.get(version, ""))
    return Processor()


def _risc_v(parts: Triple) -> Processor:
    """With the extensions that the triple names, as in `riscv32imc`, or else with clang's."""
    named = parts.spelled_architecture.removeprefix(parts.architecture)
    if not re.fullmatch("[ieg][mafdc]*", named):
        named = "gc" if parts.system or named else "imac"
    letters, bits = named.replace("g", "imafd"), parts.architecture.removeprefix("riscv")
    suffix = next((it for it in "edf" if it in letters), "")
    features = ",".join([f"+{it}" for it in letters.removeprefix("i") or "i"])
    return Processor(features, {"32": "ilp32", "64": "lp64"}[bits] + suffix, f"rv{bits}{named}")
