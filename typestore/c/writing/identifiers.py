"""Turns users' names, which may be any text, into C identifiers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

_KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default defined do double
    else enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
"""
# Compilers define these on some target, though C leaves the names to programs.
_MACROS = "AVR MIPSEB MIPSEL MSP430 NULL WIN32 WIN64 WINNT i386 linux mc68000 mips sparc sun unix"
_TAKEN = frozenset([*_KEYWORDS.split(), *_MACROS.split()])
# C keeps `__x` and `_X` for its compilers and libraries. A library's, such as `__pad0`, can stay.
_OF_COMPILERS = re.compile(
    r"""__\w*__ | _(?!IO_)[A-Z_][A-Z0-9_]* | TARGET_(OS|IPHONE)_\w+ | __FP_\w+ | __FreeBSD\w+
    | _(Accum|Align(as|of)|Atomic|BitInt|Bool|Complex|Countof|Decimal\d+|Defer|ExtInt|Float\d+x?
        |Fract|Generic|Imaginary|Nonnull|Noreturn|Null\w+|Pragma|Sat|Static_assert|Thread_local)
    | __?(alignof|asm|cdecl|declspec|fastcall|inline|int\d+|mips|pascal|stdcall|thiscall|uuidof
        |vectorcall)
    | __(builtin_|has_|is_|loongarch|mips|riscv|seg|sparc|wasm|SV|clang|null|ptr(32|64|auth))\w*
    | __(amd64|arm(64|_\w+)?|attribute|auto_type|bf16|block|complex|const|core2|except|finally
        |float\d+|forceinline|fp16|funcref|i\d86|ibm128|if_\w+|imag|u?int128_t|interface|k8|leave
        |linux|mc68000|mfp8|nonnull|pentium\w*|real|regcall|restrict|signed|[su]ptr|strong|sun|super
        |thread|try|typeof(_unqual)?|unaligned|unix|unsafe_unretained|ve|volatile|w64|wchar_t|weak
        |x86_64)
    """,
    re.VERBOSE,
)


def is_identifier(name: str) -> bool:
    is_word = name.isascii() and name.isidentifier()
    return is_word and name not in _TAKEN and not _OF_COMPILERS.fullmatch(name)


class Namespace:
    """Gives out distinct identifiers. Each of the `kept` names that is one stays as it is.

    >>> names = Namespace(["List_u8"])
    >>> [names.new(it) for it in ("List<u8>", "int", "*/")], names.own("List_u8")
    (['List_u8_', 'int_', 'x'], 'List_u8')
    """

    def __init__(self, kept: Iterable[str] = (), forbidden: Iterable[str] = ()) -> None:
        self._taken = set(forbidden)
        self._waiting = {it for it in kept if is_identifier(it) and it not in self._taken}
        self._taken |= self._waiting
        self._repeats: Counter[str] = Counter()

    def own(self, name: str) -> str:
        """For a name that the user gave."""
        if name not in self._waiting:
            return self.new(name)
        self._waiting.remove(name)
        return name

    def new(self, text: str) -> str:
        """An identifier that looks like the text, and is none of the kept names."""
        stem = "_".join(re.findall("[A-Za-z0-9_]+", text))[:200]
        if not stem or not (is_identifier(f"{stem}_") and is_identifier(f"{stem}_2")):
            stem = f"x{stem}"
        name = stem
        while name in self._taken or not is_identifier(name):
            self._repeats[stem] += 1
            name = f"{stem}_{self._repeats[stem] if self._repeats[stem] > 1 else ''}"
        self._taken.add(name)
        return name


def linked_as(prototype: str, symbol: str) -> str:
    """A prototype under another identifier than its symbol, with the label that links the two."""
    if not symbol or "\0" in symbol:
        return f"{prototype};"
    labelled = f"{prototype} __asm__({_literal(symbol)});"
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", symbol):
        return labelled
    # gcc copies a label into its assembly as it is, so there it needs quotes that it cannot end.
    for_gcc = f"{prototype};"
    if symbol.isprintable() and not {'"', "\\"} & set(symbol):
        quoted = f'"{symbol}"'
        for_gcc = f"{prototype} __asm__({_literal(quoted)});"
    return f"#ifdef __clang__\n{labelled}\n#else\n{for_gcc}\n#endif"


def _literal(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"{}"'.format(re.sub(rb"[^\w.]", lambda it: b"\\%03o" % it[0][0], data).decode())
