"""The flags under which clang would pass values otherwise than an `Abi` does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from typestore.errors import UnsupportedTypeError

# No size, offset or macro shows what these do.
_CHANGES_CALLS = re.compile(
    r"-mregparm=[1-9]|-mrtd|-msoft-float|-mabi=(?!(lp64|ilp32)[fd]?$).*|-mlong-double-.*"
    r"|-f(reg|pcc)-struct-return|-m(aix|svr4)-struct-return|-mno-(x87|80387|fp-ret-in-387)"
    r"|-mgeneral-regs-only|-fclang-abi-compat=(?!latest).*|-fdefault-calling-conv=.*"
)
_OTHER_LANGUAGE = re.compile(r"(^| )(-x ?(?!c( |$|-header))\S+|--?std[= ]\w+\+\+\S*|-ObjC\S*)")
_DEFINES_MACROS = re.compile(r"(-[DU]|--?i(nclude|macros)(?!-))(.*)", re.DOTALL)

# Many flags choose a processor. These macros show whether its floats and vectors go elsewhere.
_TELLING_MACROS = (
    *("__SSE__", "__SSE2__", "__AVX__", "__AVX512F__", "__wasm_simd128__"),
    *("__ARM_PCS_VFP", "__ARM_NEON", "__ARM_FEATURE_MVE", "__riscv_abi_rve"),
    *("__riscv_float_abi_soft", "__riscv_float_abi_single", "__riscv_float_abi_double"),
    *("__ALTIVEC__", "__VSX__", "_SOFT_FLOAT", "__NO_FPRS__", "__LONG_DOUBLE_IEEE128__"),
)
CONVENTION_PROBE = "".join([f"#ifdef {it}\nint has{it};\n#endif\n" for it in _TELLING_MACROS])


def refuse_flags(flags: Sequence[str]) -> None:
    """Refuses the flags that can be told by their text alone, with no parse."""
    if language := _OTHER_LANGUAGE.search(" ".join(it for it in flags if " " not in it)):
        raise UnsupportedTypeError(f"only C can be read, so leave out {language[2]!r}")
    for flag in flags:
        if _CHANGES_CALLS.fullmatch(flag):
            raise changes_calls([flag])
        if "\0" in flag:
            raise UnsupportedTypeError(f"the flag {flag!r} has a NUL character")


def changes_calls(flags: Sequence[str]) -> UnsupportedTypeError:
    return UnsupportedTypeError(
        f"{' '.join(flags)!r} changes how values are passed, and an Abi has only its target's "
        "rules; leave it out, or choose the target that has those rules"
    )


def without_macros(flags: Sequence[str]) -> list[str]:
    """Leaves out `-D` and the like, with their arguments."""
    kept, words = [], iter(flags)
    for flag in words:
        if not (found := _DEFINES_MACROS.fullmatch(flag)):
            kept.append(flag)
        elif not found[3]:
            next(words, None)
    return kept
