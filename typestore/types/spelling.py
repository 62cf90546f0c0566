"""How LLVM IR spells a type: for `str`, `repr`, messages and the LLVM writer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from typing import TypeVar

from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import keying_of
from typestore.support.ropes import MAX_TEXT_LENGTH, Rope, join
from typestore.support.traversal import postorder
from typestore.types.node import Node

T = TypeVar("T")

MAX_NUMBER = 2**32 - 1
_BARE = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._")
_ESCAPES = [chr(byte) if 32 <= byte < 127 else f"\\{byte:02X}" for byte in range(256)]
_ESCAPES[ord('"')] = "\\22"
_ESCAPES[ord("\\")] = "\\\\"
# While a kind's own `__str__` runs: the text of each type so far, and the number of nested calls.
# A type whose text is None is spelled by its key, which ends a `__str__` that comes back to it.
_OWN_TEXTS: ContextVar[tuple[dict[Node, str | None], int]] = ContextVar("own texts")
_DEEPEST_BRIEF = 4


def numbered_name(number: int) -> str:
    """The name that stands for LLVM's unnamed struct `%7`. No name in LLVM holds a NUL."""
    return f"\0{number}"


def number_of(name: str) -> int | None:
    """The number of an unnamed struct, or None for any other name."""
    digits = name[1:12]
    if name[:1] == "\0" and digits.isascii() and digits.isdigit():
        number = int(digits)
        if number <= MAX_NUMBER and numbered_name(number) == name:
            return number
    return None


def quote(text: str) -> str:
    """A string literal in printable ASCII, as LLVM and MLIR both write one."""
    data = text.encode("utf-8", "surrogateescape")
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


def spell_name(name: str) -> str:
    """`%Node`, `%"two words"` or `%7`."""
    if name and _BARE.issuperset(name) and not name[0].isdigit():
        return "%" + name
    number = number_of(name)
    return "%" + (quote(name) if number is None else str(number))


def separated(items: Iterable[T]) -> list[T | str]:
    """The items with a comma between each two."""
    parts: list[T | str] = []
    for item in items:
        parts += (item, ", ")
    return parts[:-1]


def body_pieces(body: Sequence[T], packed: bool) -> list[T | str]:
    if not body:
        return ["<{}>" if packed else "{}"]
    return ["<{ " if packed else "{ ", *separated(body), " }>" if packed else " }"]


def own_spelling(of: Node) -> str | None:
    """What a user's kind calls the type in its own `__str__`, in printable characters."""
    if not has_own_spelling(of):
        return None
    texts, _ = _OWN_TEXTS.get(({}, 0))
    if of in texts:
        return texts[of]
    try:
        text = _while_spelling(of, str)
    except Exception:  # Such as a RecursionError. A message about the type matters more.
        return None
    texts[of] = text if text.isprintable() else ascii(text)[1:-1]
    return texts[of]


def _while_spelling(of: Node, spelling: Callable[[Node], str]) -> str:
    texts, depth = _OWN_TEXTS.get(({}, 0))
    texts[of] = None
    # The variable is set in a copy, since an interrupt could skip a `reset`.
    variables = copy_context()
    variables.run(_OWN_TEXTS.set, (texts, depth + 1))
    return variables.run(spelling, of)


def has_own_spelling(of: Node) -> bool:
    if keying_of(of) != BY_FIELDS:
        return False
    owner = next(base for base in type(of).__mro__ if "__str__" in vars(base))
    return not owner.__module__.startswith("typestore.types.")


class Speller:
    """Spells any number of types, and works out the text of each part once."""

    def __init__(self, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH) -> None:
        self._opaque_pointers = opaque_pointers
        self._max_length = max_length
        self._unspelled: dict[Node, list[Node | str]] = {}
        self.spelled: dict[Node, str | Rope] = {}

    def rope(self, parts: Sequence[Node | str]) -> str | Rope:
        for node in postorder(self._missing(parts), self._open):
            self.spelled[node] = self._join(self._unspelled.pop(node))
        return self._join(parts)

    def _open(self, node: Node) -> list[Node]:
        parts = self._unspelled[node] = node._pieces(self._opaque_pointers)
        return self._missing(parts)

    def _missing(self, parts: Sequence[Node | str]) -> list[Node]:
        return [part for part in parts if not isinstance(part, str) and part not in self.spelled]

    def _join(self, parts: Sequence[Node | str]) -> str | Rope:
        texts = [part if isinstance(part, str) else self.spelled[part] for part in parts]
        return join(texts, self._max_length)


def spell(of: Node) -> str:
    """The whole spelling, but for the type's own `__str__`, which may be the caller."""
    if has_own_spelling(of):
        return _while_spelling(of, lambda it: str(Speller().rope([it])))
    return str(Speller().rope([of]))


def brief(of: Node, limit: int = 80) -> str:
    """The spelling, cut to `limit` characters."""
    return brief_pieces([of], limit)


def brief_body(body: Sequence[Node], packed: bool, limit: int = 80) -> str:
    return brief_pieces(body_pieces(body[:limit], packed), limit)


def brief_pieces(parts: list[Node | str], limit: int) -> str:
    """Some text with types in it, cut to `limit` characters."""
    if _OWN_TEXTS.get(({}, 0))[1] > _DEEPEST_BRIEF:
        return "..."  # Each level spells all of its parts before it is cut.
    text = ""
    pending = parts[::-1]
    # A pointee comes before its star, so a long chain of pointers must be cut off as well.
    for _ in range(8 * limit):
        part = pending.pop()
        if isinstance(part, str):
            text += part
        else:
            pending += reversed(part._pieces(False))
        if len(text) > limit:
            break
        if not pending:
            return text
    return text[: limit - 3] + "..."
