"""The values of enumerators and macros. clang evaluates them, in variables after the source."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from typestore.interop.clang import libclang
from typestore.interop.clang.libclang import MACRO, VARIABLE, calls, children, name_of
from typestore.interop.clang.source import LIST_MACROS, Source, errors_of

# A macro made of these has another value in each place where it is used, or in each build.
_VARYING = "LINE COUNTER INCLUDE_LEVEL FILE FILE_NAME BASE_FILE DATE TIME TIMESTAMP"
_PRELUDE = "".join([f"#undef __{name}__\n" for name in _VARYING.split()])
_VALUE, _END = "__typestore_value", "__typestore_end"
_CLOSE_BRACKETS = ";)]};)]};)]};\n"


def macros(source: Source) -> dict[str, libclang.Cursor]:
    """Those without parameters that a file defines. Clang's own and those of -D are left out."""
    unit, _ = source.followed_by(b"", LIST_MACROS)
    found = [it for kind, it, _ in children(unit.cursor) if kind == MACRO]
    # libclang calls a macro object-like once it is undefined, which `evaluate` then finds out.
    plain = [it for it in found if not calls.Cursor_isMacroFunctionLike(it)]
    return {name_of(it): it for it in plain if it.location.file is not None}


def evaluate(source: Source, expressions: Iterable[str], prelude: str = "") -> dict[str, int]:
    """The value of each expression that is a constant integer, in their order."""
    wanted = list(dict.fromkeys(expressions))
    values, wide = _evaluate_narrow(source, wanted, prelude)
    found, _ = _evaluate_narrow(source, [part for it in wide for part in _parts(it)], prelude)
    for expression in wide:
        if all(part in found for part in _parts(expression)):
            low, high, is_negative = map(found.__getitem__, _parts(expression))
            values[expression] = low + (high << 64) - (is_negative << 128)
    return {it: values[it] for it in wanted if it in values}


def _parts(wide: str) -> list[str]:
    """libclang gives 64 bits of a value, so a wider one is asked for in parts."""
    return [
        f"(unsigned long long)({wide})",
        f"(unsigned long long)(({wide}) >> 64)",
        f"({wide}) < 0",
    ]


def _evaluate_narrow(
    source: Source, pending: Sequence[str], prelude: str
) -> tuple[dict[str, int], list[str]]:
    """The values, and the expressions that are integers of 65 to 128 bits."""
    values, wide, separator = {}, [], ""
    while pending:
        variables, faulty = _declare(source, pending, _PRELUDE + prelude, separator)
        swallowed = []
        for number, expression in enumerate(pending):
            variable = variables.get(f"{_VALUE}{number}")
            if f"{_END}{number}" not in variables:
                swallowed.append(expression)
            elif variable is not None and number not in faulty:
                value, size = libclang.integer_value(variable), variable.type.get_size()
                if value is not None and size <= 8:
                    values[expression] = value
                elif value is not None and size <= 16:
                    wide.append(expression)
        # A macro such as `do {` takes the lines after it along. The first one lost is to blame.
        pending, separator = swallowed[1:], _CLOSE_BRACKETS
    return values, wide


def _declare(
    source: Source, expressions: Sequence[str], prelude: str, separator: str
) -> tuple[dict[str, libclang.Cursor], set[int]]:
    """The variables that clang has found, and the numbers of the expressions with an error."""
    pieces = [prelude]
    for number, expression in enumerate(expressions):
        # In parentheses alone, the macro `1, 2` would be 2.
        value = f"__builtin_choose_expr(1, {expression}, 0)"
        pieces += [
            f"__auto_type {_VALUE}{number} = {value};\n",
            f"{separator}int {_END}{number};\n",
        ]
    encoded = [it.encode("utf-8", "surrogateescape") for it in pieces]
    unit, start = source.followed_by(b"".join(encoded))
    ends = [*accumulate(map(len, encoded), initial=start)][1:]
    places = {bisect_right(ends, it.location.offset) for it in errors_of(unit)}
    if 0 in places:  # All depend on what comes before them.
        places.update(range(len(pieces)))
    variables = {name_of(it): it for kind, it, _ in children(unit.cursor) if kind == VARIABLE}
    return variables, {place // 2 for place in places if place % 2}
