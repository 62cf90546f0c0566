"""One C source, parsed for one target. Its errors become typestore's."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property

from typestore.c.abi import abi_of
from typestore.c.data_models import model_of
from typestore.errors import ParseError, TypeStoreError, UnsupportedTypeError
from typestore.formats.input_text import error_at
from typestore.formats.printable import printable
from typestore.interop.clang import libclang
from typestore.interop.clang.flags import (
    CONVENTION_PROBE,
    changes_calls,
    refuse_flags,
    without_macros,
)
from typestore.interop.clang.installation import ADVICE
from typestore.interop.clang.libclang import VARIABLE, calls, children, cindex, name_of, text_of
from typestore.interop.clang.targets import may_depend_on_target, usual_triple
from typestore.layout.data_layout import DataLayout
from typestore.layout.targets import parse_triple

_MAIN = "<text>"
_GO_ON_AFTER_ERRORS = ["-w", "-ferror-limit=0", "-Wno-fatal-errors", "-fno-spell-checking"]
LIST_MACROS = 0x01
_VISIT_IMPLICIT_ATTRIBUTES = 0x2000

_LOOKS_LIKE_CPP = re.compile(r'\b(class|namespace|template|using|public|extern "C)\b|\w::\w|<c\w+>')


class Source:
    """`unit` is the text as clang parsed it, with no errors.

    `abi` is an `Abi` where the target has one. `target` is what the types are tied to: a triple,
    or None if the text means the same on every target.
    """

    def __init__(self, text: bytes, layout: DataLayout | None, flags: Sequence[str]) -> None:
        refuse_flags(flags)
        target = layout or DataLayout.host()
        self.abi = abi_of(target) or target
        self.model = model_of(self.abi)
        self.parts = parse_triple(str(self.abi._triple))
        self.packs_everything = any(it.startswith("-fpack-struct") for it in flags)
        self._forces_includes = any(re.match("--?i(nclude|macros)", it) for it in flags)
        self._resources = libclang.load()
        self._text, self._flags = text, list(flags)
        self._base = ["-xc", *[f"-resource-dir={self._resources}"] * bool(self._resources)]
        try:
            self._choose_target(is_given=layout is not None)
            self.unit = self._parse(text, flags, [], _VISIT_IMPLICIT_ATTRIBUTES)
        except cindex.TranslationUnitLoadError:
            raise UnsupportedTypeError(
                f"clang cannot read C for {self.model.triple} with the flags {list(flags)}; "
                "give only options for compiling, such as -I and -D, one word in each string"
            ) from None
        for error in errors_of(self.unit):
            raise self._explained(error)
        self._require_rules_of_target()
        # A warning may be for what another target reads otherwise, as MSVC does a lone tag.
        is_plain = not (flags or may_depend_on_target(text) or len(self.unit.diagnostics))
        is_plain = is_plain and self.model.record_rules != "msvc"
        self.target = None if is_plain else usual_triple(self.abi)

    def followed_by(self, more: bytes, options: int = 0) -> tuple[cindex.TranslationUnit, int]:
        """Parses it with more text, and gives the offset of that. It may have errors."""
        start, flags = self._text + b"\n\n", [*self._flags, *_GO_ON_AFTER_ERRORS]
        return self._parse(start + more, flags, self._included, options), len(start)

    def mentions(self, word: str) -> bool:
        """Whether the text, a file that it includes or a flag has this word."""
        texts = [self._text, *map(os.fsencode, self._flags), *[it for _, it in self._included]]
        return any(word.encode() in it for it in texts)

    def rewritten(
        self, change: Callable[[bytes], bytes], more: list[str]
    ) -> cindex.TranslationUnit:
        """Parses it again with each file changed, and with more flags. It may have errors."""
        files = [(path, change(data)) for path, data in self._included]
        return self._parse(
            change(self._text), [*self._flags, *more, *_GO_ON_AFTER_ERRORS], files, 0
        )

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
        self, text: bytes, flags: Sequence[str], files: list[tuple[str, bytes]], options: int
    ) -> cindex.TranslationUnit:
        arguments = [os.fsencode(it) for it in (*self._base, *flags)]
        unsaved = [(os.fsencode(path), data) for path, data in [(_MAIN, text), *files]]
        return cindex.Index.create().parse(_MAIN, arguments, unsaved, options)

    def _choose_target(self, is_given: bool) -> None:
        # For the host, clang's own default also knows the version of the system.
        if is_given or not self._is_target(self._convention([])[0]):
            # For Apple's systems, clang does not take the name `amd64`.
            self._base.append(f"--target={re.sub('^amd64', 'x86_64', self.model.triple)}")
        # rustc's triples name RISC-V's extensions, and LLVM's do not.
        if found := re.fullmatch(r"riscv(\d\d[ieg]\w*)", self.parts.spelled_architecture):
            self._base.append(f"-march=rv{found[1]}")

    def _is_target(self, triple: str) -> bool:
        try:
            return DataLayout.for_target(triple)._key == self.abi._key
        except UnsupportedTypeError:
            return False

    def _convention(self, flags: Sequence[str]) -> tuple[str, list[str]]:
        """The triple that clang ends up with, and the macros that tell how it passes values."""
        unit = self._parse(CONVENTION_PROBE.encode(), flags, [], 0)
        names = [name_of(it) for kind, it, _ in children(unit.cursor) if kind == VARIABLE]
        return libclang.triple_of(unit), names

    def _require_rules_of_target(self) -> None:
        flags = without_macros(self._flags)
        if all(it.startswith("-I") or not it.startswith(("-", "@")) for it in flags):
            return
        (usual, macros), (triple, changed) = self._convention([]), self._convention(flags)
        if triple != usual and not self._is_target(triple):
            raise UnsupportedTypeError(
                f"clang has read this for {triple}, not for {self.model.triple}; "
                "choose the target with the Abi, and not with a flag"
            )
        if changed != macros:
            raise changes_calls([it for it in flags if it.startswith("-m")] or flags)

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
        if "<" in line and any(it.startswith("--target") for it in self._base):
            advice += (
                ". For another system's headers give --sysroot, "
                "or -ffreestanding if those such as <stdint.h> are enough"
            )
        return advice


def errors_of(unit: cindex.TranslationUnit) -> Iterator[cindex.Diagnostic]:
    return (it for it in unit.diagnostics if it.severity >= cindex.Diagnostic.Error)
