"""Which triples name one target, and how to spell one so that every part of LLVM reads it right."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from typestore.layout.targets.layouts import layout_of
from typestore.layout.targets.triples import Triple, parse_triple, place_of

# Only these change what a compiler does. Others, such as `pc`, are names that distributions chose.
_VENDORS_THAT_COUNT = ("amd", "intel", "scei", "sie")
_APART_FROM_THEIR_FAMILY = ("arm64e", "arm64ec", "aarch64_lfi", "powerpcspe", "x86_64h")
_SAME_SYSTEM = {"darwin": "macos", "visionos": "xros"}
_SAME_ARM_VERSION = {"v7a": "v7", "v7l": "v7", "v7hl": "v7", "v7neon": "v7", "v6l": "v6"}
_SAME_ARM_VERSION |= {"v8a": "v8", "v8l": "v8", "v5tel": "v5te", "v6sm": "v6m"}


class Target(NamedTuple):
    """One machine and system. Versions of a system, such as macOS 13 and 14, are one target."""

    triple: str
    """As LLVM normalizes it. `Target.from_triple` of llvmlite misreads the shorter spellings."""
    parts: Triple
    layout: str
    name: str
    """The same text for every spelling of the target, and for no other target."""

    @property
    def spelling(self) -> str:
        """As `triple`, but with what LLVM's form lacks: rustc's extensions, as in `riscv32im`."""
        return "-".join([self.parts.spelled_architecture, *self.triple.split("-")[1:]])


@lru_cache(maxsize=256)
def target_named(triple: str) -> Target:
    """An unknown target is an UnsupportedTypeError.

    >>> target_named("x86_64-windows-msvc").triple
    'x86_64-unknown-windows-msvc'
    """
    parts, layout = parse_triple(triple), layout_of(triple)
    system = _SAME_SYSTEM.get(parts.system, parts.system)
    environment = parts.environment or ("gnu" if system == "linux" else "")
    vendor = parts.vendor if parts.vendor in _VENDORS_THAT_COUNT else ""
    words = [parts.architecture, _variant(parts), vendor, system, environment, parts.object_format]
    return Target(_normalized(triple, parts), parts, layout, " ".join([*words, layout]))


def _variant(parts: Triple) -> str:
    """What the spelling of the architecture adds to its family."""
    spelled = parts.spelled_architecture
    if parts.architecture in ("arm", "armeb"):
        version = re.sub("^(arm|thumb|xscale)(eb)?|eb$", "", spelled)
        return _SAME_ARM_VERSION.get(version, version)
    if parts.architecture.startswith("riscv"):
        # rustc names the extensions. Only the lack of the usual float registers changes a call.
        extensions = spelled.removeprefix(parts.architecture)
        floats = "d" if re.search("[gd]|a2", extensions) else "f" if "f" in extensions else ""
        usual = "d" if parts.system else ""
        return "" if not extensions or floats == usual else f"floats {floats}"
    is_apart = spelled in _APART_FROM_THEIR_FAMILY or "r6" in spelled
    return spelled.replace("isa32", "").replace("isa64", "64") if is_apart else ""


def _normalized(triple: str, parts: Triple) -> str:
    """Puts each word in its place: architecture, vendor, system, environment, object format."""
    words = triple.split("-")
    words.remove(parts.spelled_architecture)
    # LLVM lacks rustc's longer names.
    architecture = parts.spelled_architecture.removesuffix("neon")
    if parts.architecture.startswith(("riscv", "wasm")):
        architecture = parts.architecture
    placed: list[str | None] = [None] * 4
    places: list[int | None] = []
    for word in words:
        at = place_of(word)
        places.append(at if at is not None and placed[at] is None else None)
        if at is not None and placed[at] is None:
            placed[at] = word
    after = -1
    for word, at in zip(words, places, strict=True):
        # An unknown word takes the next free place. Before an environment, `none` is the system.
        is_system = word == "none" and after < 0 and not placed[1] and any(placed[2:])
        free = [it for it in (*range(max(after + 1, is_system), 3), 0, 1) if placed[it] is None]
        if at is None and free:
            placed[free[0]] = word
        after = (free[0] if free else after) if at is None else at
    vendor, system, environment, object_format = placed
    if environment is not None and not environment.startswith(parts.environment):
        environment = parts.environment  # One that only rustc knows.
    environment = environment and environment.replace("androideabi", "android")
    if parts.system == "windows":
        system = "windows"
        is_spelled = environment is not None and environment.startswith(parts.environment)
        environment = environment if is_spelled else parts.environment
        object_format = None if object_format == "coff" else object_format
    normal = [architecture, vendor, system, environment or object_format]
    normal += [object_format] * bool(environment)
    while not normal[-1]:
        normal.pop()
    return "-".join([it or "unknown" for it in normal])
