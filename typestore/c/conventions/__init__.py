"""The targets. Each file has one's data model and its calling convention."""

# ruff: noqa: F401, I001  # A target is known once it is imported, and messages keep this order.
from typestore.c.conventions import x86_64, x86_64_windows, aarch64, aarch64_apple, riscv64, wasm32
from typestore.c.conventions import x86_64_android, x86_64_apple, x86_64_mingw, aarch64_windows
from typestore.c.conventions import i686, armv7
