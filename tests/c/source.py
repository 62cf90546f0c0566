"""C source for clang. A prefix on each record's name lets many cases share one file."""

import re

from typestore.c.source import declaration, definition, enum_definitions, records_of

# `-fms-extensions` lets a record with a name be an anonymous member, and changes no layout.
FLAGS = ["-xc", "-w", "-fms-extensions", "-ffreestanding", "-fno-crash-diagnostics"]
_ELEMENTS = {"i8": "signed char", "i16": "short", "i32": "__INT32_TYPE__", "i64": "long long"}
_ELEMENTS |= {"half": "_Float16", "bfloat": "__bf16", "float": "float", "double": "double"}


def _vector(match):
    element = _ELEMENTS[match[2]]
    return f"__typeof__({element} __attribute__((vector_size({match[1]} * sizeof({element})))))"


def _in_c(text, prefix):
    text = re.sub(r"\b(struct |union |enum |(?=E\d+_\d+ = ))", rf"\1{prefix}", text)
    return re.sub(r"<(\d+) x (\w+)>", _vector, text)


def declare(t, name, prefix=""):
    return _in_c(declaration(t, name), prefix)


def definitions(types, prefix=""):
    types = list(types)
    lines = [*enum_definitions(types), *map(definition, records_of(types))]
    return _in_c("".join(f"{it}\n" for it in lines), prefix)
