"""The values of constants. clang evaluates them, in variables after the source."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from math import isinf
from sys import float_info
from typing import TypeAlias

from typestore.interop.clang import libclang
from typestore.interop.clang.libclang import MACRO, VARIABLE, calls, children, kind_of, name_of
from typestore.interop.clang.source import LIST_MACROS, Source, errors_of

Constant: TypeAlias = int | float | bytes

# A macro made of these has another value in each place where it is used, or in each build.
_VARYING = "LINE COUNTER INCLUDE_LEVEL FILE FILE_NAME BASE_FILE DATE TIME TIMESTAMP"
_VARYING += " func FUNCTION PRETTY_FUNCTION"
_UNKNOWN = "__typestore_varying"
_PRELUDE = "".join([f"#undef __{it}__\n#define __{it}__ {_UNKNOWN}\n" for it in _VARYING.split()])
_POINTER = 101
_OTHER_EXPRESSION, _STRING, _PARENTHESES, _CAST = 100, 109, 111, 117
_VALUE, _END = "__typestore_value", "__typestore_end"
_CLOSE_BRACKETS = ";)]};)]};)]};\n"


def macros(source: Source) -> dict[str, libclang.Cursor]:
    """Those without parameters that a file defines. Clang's own and those of -D are left out."""
    unit, _ = source.followed_by(b"", LIST_MACROS)
    found = [it for kind, it, _ in children(unit.cursor) if kind == MACRO]
    # libclang calls a macro object-like once it is undefined, which `evaluate` then finds out.
    plain = [it for it in found if not calls.Cursor_isMacroFunctionLike(it)]
    return {name_of(it): it for it in plain if it.location.file is not None}


def evaluate(source: Source, expressions: Iterable[str], prelude: str = "") -> dict[str, Constant]:
    """The value of each expression that is a constant, in their order."""
    wanted = list(dict.fromkeys(expressions))
    values, questions = dict[str, Constant](), dict[str, list[str]]()
    for it, variable in _variables(source, wanted, prelude):
        t = variable.type.get_canonical()
        value = _string_in(variable) if kind_of(t) == _POINTER else libclang.number_in(variable)
        if value is None and kind_of(t) == _POINTER:
            questions[it] = [f"(__UINTPTR_TYPE__)({it})"]
        elif isinstance(value, int) and t.get_size() > 8:  # libclang gives 64 bits of a value.
            halves = [f"(unsigned long long)(({it}) >> {bits})" for bits in (0, 64)]
            questions[it] = [*halves, f"({it}) < 0"] * (t.get_size() <= 16)
        elif isinstance(value, float) and t.get_size() > 8 and _may_be_out_of_range(value):
            questions[it] = [f"(double)({it}) == ({it}) ? (double)({it}) : {_UNKNOWN}()"]
        elif value is not None:
            values[it] = value
    asked = [question for each in questions.values() for question in each]
    prelude += f"double {_UNKNOWN}(void);\n"
    answers = {it: libclang.number_in(found) for it, found in _variables(source, asked, prelude)}
    for it, each in questions.items():
        match [answers.get(question) for question in each]:
            case [int(low), int(high), int(is_negative)]:
                values[it] = low + (high << 64) - (is_negative << 128)
            case [int() | float() as number]:
                values[it] = number
    return {it: values[it] for it in wanted if it in values}


def _may_be_out_of_range(rounded: float) -> bool:
    return isinf(rounded) or abs(rounded) < float_info.min


def _string_in(variable: libclang.Cursor) -> bytes | None:
    """If its value is a literal of `char`s, within any casts and parentheses."""
    cursor, choices = children(variable)[-1][1], 0
    while kind_of(cursor) in (_OTHER_EXPRESSION, _PARENTHESES, _CAST):
        inner = [it for _, it, _ in children(cursor)]
        if kind_of(cursor) == _OTHER_EXPRESSION and len(inner) != 1:
            if choices or len(inner) != 3:
                return None
            inner, choices = inner[:2], 1  # It is the `__builtin_choose_expr` of `_declare`.
        cursor = inner[-1]
    # Unlike the value that libclang gives, the spelling goes on after a NUL.
    prefix, _, text = name_of(cursor).partition('"')
    if kind_of(cursor) != _STRING or prefix not in ("", "u8") or _UNKNOWN in text:
        return None
    return text[:-1].encode().decode("unicode_escape").encode("latin-1")


def _variables(
    source: Source, pending: Sequence[str], prelude: str
) -> Iterator[tuple[str, libclang.Cursor]]:
    """Each expression that is valid as an initializer, with a variable that has it."""
    separator = ""
    while pending:
        variables, faulty = _declare(source, pending, _PRELUDE + prelude, separator)
        swallowed = []
        for number, expression in enumerate(pending):
            variable = variables.get(f"{_VALUE}{number}")
            if f"{_END}{number}" not in variables:
                swallowed.append(expression)
            elif variable is not None and number not in faulty:
                yield expression, variable
        # A macro such as `do {` takes the lines after it along. The first one lost is to blame.
        pending, separator = swallowed[1:], _CLOSE_BRACKETS


def builtins_without_address(source: Source, names: Iterable[str]) -> set[str]:
    """Those of these builtins that clang can only call, such as `_mm_pause`."""
    questions = {f"sizeof(&{it})": it for it in names}
    found = evaluate(source, questions, "".join([f"#undef {it}\n" for it in questions.values()]))
    return {name for question, name in questions.items() if question not in found}


def builtins_among(source: Source, names: Iterable[str]) -> set[str]:
    questions = {f"__has_builtin({it})": it for it in names}
    found = evaluate(source.without_text(), questions)
    return {name for question, name in questions.items() if found.get(question)}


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
