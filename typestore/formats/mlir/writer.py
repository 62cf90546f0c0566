"""Writes types as MLIR 22 prints them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from typestore.engine.storage import shape_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.mlir.lexer import FLOATS
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import as_integer, require
from typestore.support.ropes import MAX_TEXT_LENGTH, Rope, join
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import as_roots
from typestore.types.free_names import first_free
from typestore.types.paths import path_to
from typestore.types.spelling import quote, separated
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FloatType, IntegerType, TargetType, Type, VectorType

_FLOAT_NAMES = {keyword: name for name, keyword in FLOATS.items()}


def format_type(t: Type, *, max_length: int = MAX_TEXT_LENGTH, layout: Layout | None = None) -> str:
    """One type, with each struct in it spelled in full. Pointees are not written."""
    require(t, Type, "the type")
    forms = LlvmForms(layout, needs_pointees=False)
    t = forms.of(t)
    return str(_Writer([t], [t], forms, max_length).long_form(t))


def format_module(
    roots: Iterable[Type], *, max_length: int = MAX_TEXT_LENGTH, layout: Layout | None = None
) -> str:
    """A module with an alias for each identified struct that the roots reach."""
    return module_with(roots, {}, max_length, layout)


def module_with(
    roots: Iterable[Type],
    attributes: Mapping[str, str],
    max_length: int = MAX_TEXT_LENGTH,
    layout: Layout | None = None,
) -> str:
    """As `format_module`, with more attributes on the module."""
    forms = LlvmForms(layout)
    starts = [forms.of(root) for root in as_roots(roots, Type)]
    reached = postorder(starts, forms.children)
    structs = [node for node in postorder(reached, forms.contained) if is_identified(node)]
    writer = _Writer(starts, [*structs], forms, max_length)
    aliases: dict[str, None] = {}
    suffixes: dict[str, int] = {}
    lines: list[str | Rope] = []
    for struct in structs:
        # A dot in an alias would make it a dialect's type, so the numbering uses another mark.
        plain = "!t_" + re.sub(r"\W+", "_", (struct.name or "")[:60], flags=re.ASCII)
        alias = first_free(plain, lambda name: name.replace(".", "$") in aliases, suffixes)
        alias = alias.replace(".", "$")
        aliases[alias] = None
        lines += (alias, " = ", writer.long_form(struct), "\n")
        writer.use_alias(struct, alias)
    lines += ("module attributes {", *(f"{name} = {it}, " for name, it in attributes.items()))
    # mlir-opt keeps only the types that something uses.
    lines += ("typestore.structs = [", *separated(aliases), "]} {\n}\n")
    return str(join(lines, max_length))


class _Writer:
    """Inside itself a struct is only its name, so its text depends on what encloses it.

    Only the enclosing structs of its own cycle matter. Their set is summed up as the XOR of a
    random 128-bit number for each. A text is kept for each type and sum, so a type that
    would be enormous passes the limit after few steps.
    """

    def __init__(
        self, roots: list[Type], written: list[Type], forms: LlvmForms, max_length: int
    ) -> None:
        self._roots, self._forms = roots, forms
        self._max_length = as_integer(max_length, "max_length")
        self._cycle_of = {
            node: number
            for number, group in enumerate(cycles(written, forms.contained))
            for node in group
        }
        self._number = {node: int.from_bytes(os.urandom(16)) for node in self._cycle_of}
        self._texts: dict[tuple[Type, int], str | Rope] = {}
        self._aliased: set[Type] = set()

    def use_alias(self, struct: StructType, alias: str) -> None:
        """From now on the alias stands for the struct, unless that lies on a cycle."""
        if struct not in self._cycle_of:
            self._texts[struct, 0] = alias
            self._aliased.add(struct)

    def long_form(self, root: Type) -> str | Rope:
        enclosing: set[Type] = set()
        # Each frame: a type, the sum around it, the pieces still to write, and those written.
        frames: list[tuple[Type | None, int, Iterator[Type | str], list[str | Rope]]]
        frames = [(None, 0, iter(self._prefixed(root)), [])]
        while True:
            node, around, pieces, written = frames[-1]
            for piece in pieces:
                if isinstance(piece, str):
                    written.append(piece)
                elif piece in enclosing and is_identified(piece):
                    written.append(f"struct<{quote(piece.name or '')}>")
                elif (key := (piece, self._sum_around(piece, node, around))) in self._texts:
                    written.append(self._texts[key])
                else:
                    if is_identified(piece):
                        enclosing.add(piece)
                    frames.append((*key, iter(self._pieces(piece)), []))
                    break
            else:
                text = join(frames.pop()[3], self._max_length)
                if node is None:
                    return text
                enclosing.discard(node)
                self._texts[node, around] = text
                frames[-1][3].append(text)

    def _sum_around(self, child: Type, parent: Type | None, around_parent: int) -> int:
        if parent is None or self._cycle_of.get(child, -1) != self._cycle_of.get(parent):
            return 0
        return around_parent ^ self._number[parent] if is_identified(parent) else around_parent

    def _prefixed(self, node: Type) -> list[Type | str]:
        is_builtin = isinstance(node, IntegerType | FloatType | VectorType)
        return [node] if is_builtin or node in self._aliased else ["!llvm.", node]

    def _pieces(self, node: Type) -> list[Type | str]:
        """One level of the short form, which has no `!llvm.` before it."""
        children = self._forms.children(node)
        match shape_of(node):
            case ("integer", width):
                return [f"i{width}"]
            case ("float", keyword):
                return [_FLOAT_NAMES.get(keyword, f"!llvm.{keyword}")]
            case ("special", keyword):
                return [keyword]
            case ("pointer", address_space):
                return [f"ptr<{address_space}>" if address_space else "ptr"]
            case ("array", count):
                return [f"array<{count} x ", children[0], ">"]
            case ("vector", count, scalable):
                if isinstance(children[0], TargetType):
                    path = path_to(self._roots, node, self._forms.children)
                    raise UnsupportedTypeError(
                        f"{path} is a vector of a target type; MLIR has none"
                    )
                size = f"[{count}]" if scalable else count
                return [f"vector<{size}x", *self._prefixed(children[0]), ">"]
            case ("function", variadic):
                params: list[Type | str] = [*children[1:], "..."] if variadic else [*children[1:]]
                return ["func<", children[0], " (", *separated(params), ")>"]
            case ("target", name, *integers):
                types = [piece for child in children for piece in (", ", *self._prefixed(child))]
                return [f"target<{quote(name)}", *types, *(f", {it}" for it in integers), ">"]
        assert isinstance(node, StructType)
        opening = "struct<" if node.name is None else f"struct<{quote(node.name)}, "
        if node.is_opaque:
            return [opening, "opaque>"]
        return [opening, "packed (" if node.is_packed else "(", *separated(children), ")>"]
