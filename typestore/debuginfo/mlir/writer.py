"""Writes debug nodes as MLIR 22's attributes, which have to unfold each cycle into a tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from typestore.debuginfo.fields import COMPOSITE
from typestore.debuginfo.mlir.spelling import NAMES, pieces
from typestore.debuginfo.nodes import DebugNode, fields_of
from typestore.debuginfo.rules import check_omissions
from typestore.errors import LimitError, UnsupportedTypeError
from typestore.support.arguments import as_integer
from typestore.support.ropes import MAX_TEXT_LENGTH, check_length
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import as_roots

_CAN_BE_RECURSIVE = (COMPOSITE, "DISubprogram")
# A repeated reference counts as this many characters, so that an explosion is seen early.
_COST_OF_A_REPEAT = 128


def format_mlir(roots: Iterable[DebugNode], *, max_length: int = MAX_TEXT_LENGTH) -> str:
    """A module with an alias for each attribute that the roots need.

    n composites that all point at each other unfold into about 2**(n-1). Where that would pass
    the limit, LimitError is raised early. Roots that MLIR has no attribute for are left out.
    """
    max_length = as_integer(max_length, "max_length")
    starts = [root for root in as_roots(roots, DebugNode) if root.kind in NAMES]
    writer = _Writer(max_length)
    writer.refuse_cycles_without_an_id(starts)
    aliases = dict.fromkeys(writer.unfold(root) for root in starts)
    lines = [f"{alias} = {text}\n" for text, alias in writer.aliases.items()]
    lines.append(f"module attributes {{typestore.debug_types = [{', '.join(aliases)}]}} {{\n}}\n")
    check_length(sum(map(len, lines)), max_length)
    return "".join(lines)


class _Writer:
    """A copy of a node is used again while all that it refers back to still encloses it."""

    def __init__(self, max_length: int) -> None:
        self.aliases: dict[str, str] = {}
        self._max_length = max_length
        self._length = 0
        self._repeats = 0
        self._pieces = cache(pieces)
        # A copy's alias, and the depths of the enclosing nodes that its self references stand for.
        self._copies: dict[DebugNode, tuple[str, set[int]]] = {}
        self._depth_of: dict[DebugNode, int] = {}
        # By depth, the nodes whose copy refers back to there, and so must not be used outside it.
        self._dependents: dict[int, list[DebugNode]] = {}
        self._was_written: set[DebugNode] = set()
        self._ids: dict[tuple[DebugNode, str], str] = {}

    def refuse_cycles_without_an_id(self, roots: list[DebugNode]) -> None:
        def references(node: DebugNode) -> list[DebugNode]:
            return [piece for piece in self._pieces(node) if not isinstance(piece, str)]

        reached = postorder(roots, references)
        for group in cycles(
            reached, lambda it: [] if it.kind in _CAN_BE_RECURSIVE else references(it)
        ):
            raise UnsupportedTypeError(
                f"{group[0]!r} is on a cycle with no composite or subprogram, "
                "which MLIR cannot spell"
            )

    def unfold(self, root: DebugNode) -> str:
        waiting = [] if root in self._copies else [self._copy(root, 0)]
        while waiting:
            if (part := next(waiting[-1], None)) is None:
                waiting.pop()
            else:
                waiting.append(self._copy(part, len(waiting)))
        return self._copies[root][0]

    def _copy(self, node: DebugNode, depth: int) -> Iterator[DebugNode]:
        """Puts a copy of the node in `_copies`. It yields each part that needs a copy first."""
        if node not in self._was_written:
            check_omissions(node, node.kind, fields_of(node))
        self._count_repeat(node)
        if node.kind in _CAN_BE_RECURSIVE:
            self._depth_of[node] = depth
        written, free = [], set()
        for piece in self._pieces(node):
            if isinstance(piece, str):
                written.append(piece)
            elif piece in self._depth_of:
                written.append(self._alias(piece, f"{self._id(piece, 'recId')}, isRecSelf = true"))
                free.add(self._depth_of[piece])
            else:
                if piece not in self._copies:
                    yield piece
                alias, free_in_part = self._copies[piece]
                written.append(alias)
                free |= free_in_part
        self._depth_of.pop(node, None)
        for dependent in self._dependents.pop(depth, ()):
            self._copies.pop(dependent, None)
        ids = [self._id(node, "recId")] if depth in free else []
        if node.kind == "DICompileUnit" or (node.kind == "DISubprogram" and node.is_distinct):
            ids.append(self._id(node, "id"))
        free.discard(depth)
        inside = ", ".join(filter(None, [*ids, "".join(written)]))
        self._copies[node] = (self._alias(node, inside), free)
        if free:
            self._dependents.setdefault(max(free), []).append(node)

    def _count_repeat(self, node: DebugNode) -> None:
        if node in self._was_written:
            self._repeats += 1 + len(self._pieces(node)) // 2
            if self._repeats * _COST_OF_A_REPEAT > self._max_length:
                raise LimitError(
                    f"MLIR unfolds a cycle into a tree, and the one through {node!r} explodes; "
                    "write LLVM metadata or an archive, or give a larger max_length="
                )
        self._was_written.add(node)

    def _id(self, node: DebugNode, parameter: str) -> str:
        text = f"{parameter} = distinct[{len(self._ids)}]<>"
        return self._ids.setdefault((node, parameter), text)

    def _alias(self, node: DebugNode, inside: str) -> str:
        text = f"#llvm.{NAMES[node.kind]}<{inside}>"
        if text not in self.aliases:
            self.aliases[text] = f"#{NAMES[node.kind]}{len(self.aliases)}"
            self._length += len(text)
            check_length(self._length, self._max_length)
        return self.aliases[text]
