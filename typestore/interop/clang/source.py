"""One C source, parsed for one target. Its errors become typestore's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

from typestore.c import Abi
from typestore.errors import ParseError, TypeStoreError, UnsupportedTypeError
from typestore.formats.input_text import error_at
from typestore.formats.printable import printable
from typestore.interop.clang import libclang
from typestore.interop.clang.installation import ADVICE
from typestore.interop.clang.libclang import calls, cindex, text_of

_MAIN = "<text>"
LIST_MACROS = 0x01
_VISIT_IMPLICIT_ATTRIBUTES = 0x2000

# No size or offset shows what these do, so no later check would notice them.
_CHANGES_CALLS = re.compile(
    r"-mregparm=[1-9]|-mrtd|-msoft-float|-mfloat-abi=soft.*|-mabi=(?!lp64d$).*|-mlong-double-.*"
    r"|-f(reg|pcc)-struct-return|-mno-(sse2?|x87|80387|fp-ret-in-387)|-mgeneral-regs-only"
    r"|-fclang-abi-compat=(?!latest).*"
)
_OTHER_LANGUAGE = re.compile(r"(^| )(-x ?(?!c( |$|-header))\S+|--?std[= ]\w+\+\+\S*|-ObjC\S*)")
_LOOKS_LIKE_CPP = re.compile(r'\b(class|namespace|template|using|public|extern "C)\b|\w::\w|<c\w+>')


class Source:
    """`unit` is the text as clang parsed it, with no errors."""

    def __init__(self, text: bytes, abi: Abi | None, flags: Sequence[str]) -> None:
        _refuse_flags(flags)
        self.abi = abi or Abi.host()
        self.packs_everything = any(it.startswith("-fpack-struct") for it in flags)
        self._forces_includes = any(re.match("--?i(nclude|macros)", it) for it in flags)
        self._resources = libclang.load()
        self._text = text
        # With no `abi`, clang's own default also knows the host's libc and system version.
        self._arguments = [f"--target={abi.triple}"] if abi else []
        self._arguments += [f"-resource-dir={self._resources}"] if self._resources else []
        self._arguments += ["-xc", *flags]
        try:
            self.unit = self._parse(text, [], [], _VISIT_IMPLICIT_ATTRIBUTES)
        except cindex.TranslationUnitLoadError:
            raise UnsupportedTypeError(
                f"clang cannot read C for {self.abi.triple} with the flags {list(flags)}; "
                "give only options for compiling, such as -I and -D, one word in each string"
            ) from None
        for error in errors_of(self.unit):
            raise self._explained(error)
        self._require_target(libclang.triple_of(self.unit))

    def followed_by(self, more: bytes, options: int = 0) -> tuple[cindex.TranslationUnit, int]:
        """Parses it again with more text, and gives the offset of that. Errors are let by."""
        start = self._text + b"\n\n"
        flags = ["-w", "-ferror-limit=0", "-Wno-fatal-errors", "-fno-spell-checking"]
        return self._parse(start + more, flags, self._included, options), len(start)

    def without_text(self) -> Source:
        """An empty source with the same flags, to ask what needs none of the declarations."""
        empty = copy(self)
        empty._text, empty._included = b"", self._included if self._forces_includes else []
        return empty

    @cached_property
    def _included(self) -> list[tuple[str, bytes]]:
        """A later parse must not see that a file has been changed or removed."""
        files = {libclang.path_of(it.include): it.include for it in self.unit.get_includes()}
        return [(path, libclang.contents_of(self.unit, file)) for path, file in files.items()]

    def _parse(
        self, text: bytes, flags: list[str], files: list[tuple[str, bytes]], options: int
    ) -> cindex.TranslationUnit:
        arguments = [os.fsencode(it) for it in (*self._arguments, *flags)]
        unsaved = [(os.fsencode(path), data) for path, data in [(_MAIN, text), *files]]
        return cindex.Index.create().parse(_MAIN, arguments, unsaved, options)

    def _require_target(self, triple: str) -> None:
        try:
            is_same = Abi.for_target(triple).layout == self.abi.layout
        except UnsupportedTypeError:
            is_same = False
        if not is_same:
            raise UnsupportedTypeError(
                f"clang has read this for {triple}, not for {self.abi.triple}; "
                "choose the target with the Abi, and not with a flag"
            )

    def _explained(self, error: cindex.Diagnostic) -> TypeStoreError:
        message = printable(text_of(calls.getDiagnosticSpelling(error)))
        place = error.location
        if place.file is None:
            if place.line:  # in the text that clang makes of -D and -include
                return ParseError(f"{message}, in the flags")
            return UnsupportedTypeError(f"clang refuses the flags: {message}")
        path, data = libclang.path_of(place.file), libclang.contents_of(self.unit, place.file)
        before = data[: place.offset].decode("utf-8-sig", "surrogateescape")
        after = data[place.offset :].decode("utf-8", "surrogateescape")
        line = before.rpartition("\n")[2] + after.partition("\n")[0]
        where = "" if path == _MAIN else f"in {printable(path.removeprefix('./'))}: "
        return error_at(before + after, len(before), where + message + self._advice(message, line))

    def _advice(self, message: str, line: str) -> str:
        if not message.endswith("file not found"):
            is_cpp = _LOOKS_LIKE_CPP.search(line)
            return "; if this is C++, note that only C can be read" if is_cpp else ""
        if self._resources is None and re.match(r"'std(def|arg|bool)\.h", message):
            return f"; it comes with clang, so {ADVICE}"
        if re.fullmatch(r"'\w+' file not found", message):
            return "; if this is C++, note that only C can be read"
        advice = "; give its folder with the flag -I"
        if "<" in line and self._arguments[0].startswith("--target"):
            advice += (
                ". For another system's headers give --sysroot, "
                "or -ffreestanding if those such as <stdint.h> are enough"
            )
        return advice


def errors_of(unit: cindex.TranslationUnit) -> Iterator[cindex.Diagnostic]:
    return (it for it in unit.diagnostics if it.severity >= cindex.Diagnostic.Error)


def _refuse_flags(flags: Sequence[str]) -> None:
    if language := _OTHER_LANGUAGE.search(" ".join(it for it in flags if " " not in it)):
        raise UnsupportedTypeError(f"only C can be read, so leave out {language[2]!r}")
    for flag in flags:
        if _CHANGES_CALLS.fullmatch(flag):
            raise UnsupportedTypeError(
                f"{flag!r} changes how values are passed, and an Abi has only its target's rules"
            )
        if "\0" in flag:
            raise UnsupportedTypeError(f"the flag {flag!r} has a NUL character")
