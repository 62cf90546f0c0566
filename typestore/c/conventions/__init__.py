"""The targets. Each file has one's data model and its calling convention."""

from typestore.c.convention import Convention
from typestore.c.conventions.aarch64 import AArch64
from typestore.c.conventions.aarch64_apple import AArch64Apple
from typestore.c.conventions.riscv64 import RiscV64
from typestore.c.conventions.wasm32 import Wasm32
from typestore.c.conventions.x86_64 import SystemV
from typestore.c.conventions.x86_64_windows import Windows

CONVENTIONS: tuple[type[Convention], ...] = (
    SystemV,
    Windows,
    AArch64,
    AArch64Apple,
    RiscV64,
    Wasm32,
)
