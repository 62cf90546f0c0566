"""A strategy for data layouts."""

from __future__ import annotations

from hypothesis import strategies as st

from typestore.layout.data_layout import DataLayout
from typestore.strategies.options import ADDRESS_SPACES

_TRIPLES = """
    x86_64-linux-gnu x86_64-linux-gnux32 x86_64-windows-msvc i386-linux-gnu i686-windows-msvc
    i686-windows-gnu aarch64-linux-gnu arm64-apple-macosx armv7-linux-gnueabihf armv7-apple-ios
    riscv32 riscv64 powerpc64le-linux-gnu powerpc64-ibm-aix s390x-linux-gnu mips-linux-gnu sparcv9
    wasm32 wasm32-emscripten nvptx64 amdgcn spirv64 hexagon m68k msp430 avr
"""


@st.composite
def data_layouts(draw: st.DrawFn) -> DataLayout:
    """The layouts of real targets, and made-up ones that change any alignment."""
    if draw(st.booleans()):
        return DataLayout.for_target(draw(st.sampled_from(_TRIPLES.split())))

    def alignments(is_byte: bool = False) -> str:
        abi = 8 if is_byte else 8 << draw(st.integers(0, 5))
        return f"{abi}:{abi << draw(st.integers(0, 2))}"

    parts = [draw(st.sampled_from("eE"))]
    for letter in draw(st.lists(st.sampled_from("ifvpa"), max_size=6)):
        bits = draw(st.sampled_from([32, 64, 16, 8, 128, 24, 80, 256, 1]))
        if letter == "p":
            index_bits = draw(st.sampled_from([bits, min(bits, 32), min(bits, 16)]))
            parts.append(f"p{draw(ADDRESS_SPACES)}:{bits}:{alignments()}:{index_bits}")
        else:
            size = "" if letter == "a" else bits
            parts.append(f"{letter}{size}:{alignments((letter, bits) == ('i', 8))}")
    return DataLayout("-".join(parts))
