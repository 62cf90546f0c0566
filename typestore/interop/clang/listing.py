"""The names that a source declares, and a name for each of its records and enums."""

from __future__ import annotations

from collections import Counter

from typestore.interop.clang.libclang import (
    ENUM,
    ENUMERATOR,
    FIELD,
    FUNCTION,
    RECORDS,
    TYPEDEF,
    UNION,
    VARIABLE,
    Cursor,
    calls,
    children,
    identity_of,
    kind_of,
    name_of,
    text_of,
)

_DECLARATORS = (FIELD, TYPEDEF, VARIABLE, FUNCTION)


class Listing:
    """One walk through the declarations. It converts nothing."""

    def __init__(self, root: Cursor) -> None:
        # The last declaration of each name, which has what all the earlier ones said.
        self.types: dict[str, Cursor] = {}
        self.functions: dict[str, Cursor] = {}
        self.variables: dict[str, Cursor] = {}
        self.enums: list[Cursor] = []
        # By the identity of a record or an enum.
        self.declarations: dict[int, list[Cursor]] = {}
        self.names: dict[int, str] = {}
        self.ambiguous: set[str] = set()
        self.named_by_typedef: set[str] = set()
        self._tags: set[str] = set()
        self._walk(root)

    def enumerators(self) -> dict[str, Cursor]:
        found = [it for enum in self.enums for it in children(enum)]
        return {name_of(it): it for kind, it, _ in found if kind == ENUMERATOR}

    def _walk(self, root: Cursor) -> None:
        tables = {TYPEDEF: self.types, FUNCTION: self.functions, VARIABLE: self.variables}
        everything = children(root, RECORDS)
        untagged: list[tuple[int, int]] = []
        for position, (kind, cursor, _) in enumerate(everything):
            if kind in tables:
                tables[kind][name_of(cursor)] = cursor
            elif kind in RECORDS or kind == ENUM:
                identity = identity_of(cursor)
                if kind == ENUM:
                    self.enums.append(cursor)
                if identity not in self.declarations and not self._add_tag(cursor, identity):
                    untagged.append((position, identity))
                self.declarations.setdefault(identity, []).append(cursor)
        self._name_untagged(everything, untagged)

    def _add_tag(self, cursor: Cursor, identity: int) -> bool:
        if calls.Cursor_isAnonymous(cursor):
            return False
        # `typedef struct {...} div_t` is spelled `div_t`.
        keyword, _, tag = text_of(calls.getTypeSpelling(calls.getCursorType(cursor))).partition(" ")
        if not tag:
            return False
        tag, kind = name_of(cursor), kind_of(cursor)
        key, self.names[identity] = f"{keyword} {tag}", tag
        self._tags.update([tag] if kind != ENUM else [])
        # A tag in a parameter list is another type than the one outside, but is listed with it.
        earlier = self.types.get(key)
        if earlier is None or earlier.get_definition() is None:
            self.types[key] = cursor
        elif cursor.get_definition() is not None:
            self.ambiguous.add(key)
        return True

    def _name_untagged(
        self, everything: list[tuple[int, Cursor, int]], untagged: list[tuple[int, int]]
    ) -> None:
        """A name depends only on the record's own declaration, so each header gives the same."""
        taken: Counter[str] = Counter()
        anonymous: Counter[str] = Counter()
        for position, identity in untagged:
            kind, cursor, parent = everything[position]
            holder = cursor.lexical_parent
            outer = self.names.get(identity_of(holder)) if kind_of(holder) in RECORDS else None
            if not calls.Cursor_isAnonymous(cursor):
                name = text_of(calls.getTypeSpelling(calls.getCursorType(cursor)))
                if kind != ENUM:
                    name = f"typedef.{name}" if name in self._tags else name
                    self.named_by_typedef.add(name)
            elif outer and calls.Cursor_isAnonymousRecordDecl(cursor):
                name = f"{outer}.{anonymous[outer]}"
                anonymous[outer] += 1
            else:
                name = f"{outer or 'typeof'}.{_next_declarator(everything, position, parent)}"
            taken[name] += kind != ENUM  # Its enumerators tell an enum from another.
            is_first = kind == ENUM or taken[name] == 1
            self.names[identity] = name if is_first else f"{name}.other{taken[name]}"


def _next_declarator(everything: list[tuple[int, Cursor, int]], start: int, parent: int) -> str:
    for position in range(start + 1, len(everything)):
        kind, cursor, holder = everything[position]
        if holder == parent and kind in _DECLARATORS:
            return name_of(cursor)
        if holder == parent and kind in RECORDS:
            break
    return "unused"


def is_union(record: Cursor) -> bool:
    return kind_of(record) == UNION
