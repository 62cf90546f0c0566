"""`parse_header`, and the mappings that convert a name when it is looked up."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar, cast

from typestore import c
from typestore.engine.uniquer import lock_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.input_text import error_at
from typestore.interop.clang.attributes import Inexpressible
from typestore.interop.clang.constants import Constant, evaluate, macros
from typestore.interop.clang.copying import Copier
from typestore.interop.clang.libclang import Cursor, has_symbol
from typestore.interop.clang.listing import Listing
from typestore.interop.clang.reading import Reader
from typestore.interop.clang.source import Source
from typestore.interop.clang.targets import tied
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.types import Type

V = TypeVar("V")


def parse_header(
    ctx: Context, text: str | bytes, abi: DataLayout | None = None, *, flags: Iterable[str] = ()
) -> Header:
    """Reads C source, such as `"#include <zlib.h>"`, for `abi`'s target or else for the host.

    `abi` is an `Abi` or a `DataLayout.for_target`. `flags` are clang's, such as `-I` and `-D`.
    An error in the source is a ParseError.
    """
    require(ctx, Context, "the context")
    if not isinstance(text, str | bytes):
        raise TypeError(
            f"the text must be C source, such as '#include \"a.h\"', not {type(text).__name__}"
        )
    if abi is not None and not (isinstance(abi, DataLayout) and abi.triple):
        given = "a layout with no triple" if isinstance(abi, DataLayout) else type(abi).__name__
        raise TypeError(f"abi must come from Abi.for_target or DataLayout.for_target, not {given}")
    if isinstance(flags, str | bytes):
        raise TypeError("flags must be a list with one word in each str, such as ['-I', 'include']")
    words = list(flags)
    for word in words:
        require(word, str, "a flag")
    try:
        data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    except UnicodeEncodeError as error:
        raise error_at(error.object, error.start, "this character has no UTF-8 form") from None
    return Header(ctx, Source(data, abi, words))


class Header:
    """What a C source declares, as read-only mappings. Get one from `parse_header`.

    A type enters the context when it is looked up, together with all that it points at.
    """

    def __init__(self, ctx: Context, source: Source) -> None:
        require(source, Source, "a Header comes from parse_header, so its source")
        self._source = source
        self._listing = listing = Listing(source.unit.cursor)
        self._reader = reader = Reader(source, listing)
        self._copier = Copier(ctx, reader, source.abi)
        # libclang serves one thread at a time. A second lock could deadlock with a transaction.
        self._lock = lock_of(ctx)
        self._outcomes: dict[str, Type | str] = {}
        self._readers: list[tuple[Collection[str], Callable[[str], Type]]] = [
            (listing.types, reader.named_type),
            (listing.functions, reader.function),
            (listing.variables, reader.variable),
        ]
        with self._lock:
            self._refuse_clashes(ctx)

    @property
    def types(self) -> Mapping[str, c.CType]:
        """By `"struct stat"`, `"enum mode"` or a typedef's name."""
        return self._declared("type", self._listing.types, self._type_of)

    @property
    def functions(self) -> Mapping[str, c.Function]:
        """The prototype of each function."""
        found = self._declared("function", self._listing.functions, self._type_of)
        return cast("Mapping[str, c.Function]", found)

    @property
    def variables(self) -> Mapping[str, c.CType]:
        """The type of each global variable."""
        return self._declared("variable", self._listing.variables, self._type_of)

    @property
    def symbols(self) -> Mapping[str, str]:
        """The name to link a function or a variable by, which `__asm__` may change."""
        cursors = ChainMap(self._listing.variables, self._listing.functions)
        return self._declared(
            "function or variable", cursors, lambda name: self._reader.symbol(cursors[name])
        )

    @property
    def constants(self) -> Mapping[str, Constant]:
        """Each enumerator, and each macro or `static const` whose value clang knows.

        A string is `bytes`, and a pointer an `int`. The first use evaluates them all.
        """
        with self._lock:
            values = self._values
        return _Names(self, "constant", values, lambda _: True, values.__getitem__)

    @property
    def skipped(self) -> Mapping[str, str]:
        """Why a type, a function or a variable cannot be expressed."""
        names = ChainMap(self._listing.variables, self._listing.functions, self._listing.types)
        return _Names(self, "skipped name", names, self._is_skipped, self._reason)

    def __repr__(self) -> str:
        return f"<Header for {self._source.model.triple}>"

    @cached_property
    def _constant_declarations(self) -> dict[str, Cursor]:
        statics = {name: it for name, it in self._listing.variables.items() if not has_symbol(it)}
        return self._listing.enumerators() | statics | macros(self._source)

    @cached_property
    def _values(self) -> dict[str, Constant]:
        return evaluate(self._source, self._constant_declarations)

    def _declared(self, what: str, names: Collection[str], get: Callable[[str], V]) -> _Names[V]:
        return _Names(self, what, names, lambda name: not self._is_skipped(name), get)

    def _outcome(self, name: str) -> Type | str | None:
        """Its type in the reader's context, or the reason why it has none."""
        with self._lock:
            for names, read in self._readers:
                if name in names and name not in self._outcomes:
                    try:
                        self._outcomes[name] = tied(read(name), self._source.target)
                    except Inexpressible as reason:
                        self._outcomes[name] = str(reason)
            return self._outcomes.get(name)

    def _is_skipped(self, name: str) -> bool:
        return isinstance(self._outcome(name), str)

    def _reason(self, name: str) -> str:
        return cast(str, self._outcome(name))

    def _type_of(self, name: str) -> c.CType:
        return cast("c.CType", self._copier.copy([cast(Type, self._outcome(name))])[0])

    def _refuse_clashes(self, ctx: Context) -> None:
        """Compares at once the records that the context already has a body for."""
        known = {it.name for it in ctx.types(c.Record) if it.body is not None}
        shared = [it for it, name in self._listing.names.items() if name in known]
        found = [it for it in map(self._reader.record_named, shared) if isinstance(it, c.Record)]
        self._copier.copy(found)

    def _absence(self, name: object, what: str) -> KeyError:
        if isinstance(name, str) and self._is_skipped(name):
            return SkippedError(f"{name} is skipped: {self._reason(name)}")
        tags = [f"{keyword} {name}" for keyword in ("struct", "union", "enum")]
        near = [f"; it has the type {it!r}" for it in tags if it in self._listing.types]
        return KeyError(f"the header has no {what} {name!r}{''.join(near)}")


class SkippedError(UnsupportedTypeError, KeyError):
    """It is a KeyError too, since `in` says that the name is not there."""

    def __str__(self) -> str:
        return str(self.args[0])


class _Names(Mapping[str, V]):
    """Those of the names that pass a test, which is run only when one is asked for."""

    def __init__(
        self,
        header: Header,
        what: str,
        names: Collection[str],
        holds: Callable[[str], bool],
        get: Callable[[str], V],
    ) -> None:
        self._header, self._what, self._names = header, what, names
        self._holds, self._get = holds, get

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._names and self._holds(name)

    def __getitem__(self, name: str) -> V:
        with self._header._lock:
            if name not in self:
                raise self._header._absence(name, self._what)
            return self._get(name)

    def __iter__(self) -> Iterator[str]:
        return filter(self._holds, self._names)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        names = list(self)
        return f"<{len(names)} names: {', '.join(names[:8])}{', ...' * (len(names) > 8)}>"
