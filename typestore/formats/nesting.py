"""Recursive descent on a stack of its own, so that a text may nest deeper than Python can."""

from __future__ import annotations

from typing import Any

from typestore.formats.scanner import MAX_DEPTH, Scanner

_MAX_DEPTH = MAX_DEPTH


class Construct:
    """A value with parts, such as an array, while it is being read.

    Each method reads as far as the next part and returns the construct itself, or reads to the
    end and returns the finished value.
    """

    # The height of its tallest part so far.
    tallest: int

    def open(self) -> object:
        """Reads what comes before the first part."""
        raise NotImplementedError

    def take(self, part: Any) -> object:
        """Receives a part, and reads what follows it."""
        raise NotImplementedError


class NestedReader:
    """Reads values at a scanner's place. A subclass gives the grammar, in `begin` and `extend`."""

    scanner: Scanner

    def begin(self) -> object:
        """Reads a simple value whole, or returns the `Construct` for one with parts."""
        raise NotImplementedError

    def extend(self, value: Any) -> object:
        """As `begin`, for a suffix such as `*` after a finished value. None if there is none."""
        return None

    def read_value(self) -> Any:
        item, height = self.begin(), 0
        if not isinstance(item, Construct):
            # Most values are simple, and need no stack.
            wrapped = self.extend(item)
            if wrapped is None:
                return item
            item, height = wrapped, int(not isinstance(wrapped, Construct))
        # The first `depth` wait for a part. To pop them would resize the list again and again.
        waiting: list[Construct] = []
        depth = 0
        while True:
            if isinstance(item, Construct):
                construct = item
                item = construct.open()
            elif (wrapped := self.extend(item)) is not None:
                item = wrapped
                height += not isinstance(item, Construct)
                self._check_depth(height + depth)
                continue
            elif depth:
                depth -= 1
                construct = waiting[depth]
                height = max(height, construct.tallest)
                item = construct.take(item)
            else:
                return item
            if item is construct:
                construct.tallest = height
                if depth == len(waiting):
                    waiting.append(construct)
                waiting[depth] = construct
                depth += 1
                item, height = self.begin(), 0
            else:
                height += 1
            self._check_depth(height + depth)

    def read_parts(self, construct: Construct) -> Any:
        """Reads one given construct, with no suffix."""
        item = construct.open()
        while item is construct:
            item = construct.take(self.read_value())
        return item

    def _check_depth(self, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self.scanner.too_deep(self.scanner.start)
