"""C source for clang. A prefix on each record's name lets many cases share one file."""

import re

from typestore.c.source import declaration, definition, records_of

# `-fms-extensions` lets a record with a name be an anonymous member, and changes no layout.
FLAGS = ["-xc", "-w", "-fms-extensions", "-ffreestanding", "-fno-crash-diagnostics"]


def _prefixed(text, prefix):
    return re.sub(r"\b(struct|union) ", rf"\1 {prefix}", text)


def declare(t, name, prefix=""):
    return _prefixed(declaration(t, name), prefix)


def definitions(types, prefix=""):
    return _prefixed("".join(f"{definition(it)}\n" for it in records_of(types)), prefix)
