"""Function classes that make the calls and callbacks which a plain `CFUNCTYPE` gets wrong."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from typestore.errors import UnsupportedTypeError
from typestore.interop.ctypes.derived import FUNCTION, POINTER, RECORDS, SIMPLE, function_class
from typestore.layout.targets import host_triple, parse_triple

_SMALL_INTEGERS = "?cbBhHiIlL"


class Bit(ctypes.c_bool):
    """An `i1` of an LLVM function. The other bits of its register may hold anything."""

    def _check_retval_(self) -> bool:
        return bool(bytes(self)[0] & 1)


class UnsignedChar(ctypes.c_char):
    """A `char` argument that C extends with zeros. ctypes always extends `c_char` with its sign."""

    @classmethod
    def from_param(cls, value: Any) -> Any:
        return ctypes.c_ubyte(bytes(_as_instance(ctypes.c_char, value))[0])

    def _check_retval_(self) -> bytes:
        return self.value


def prototype(
    result: Any,
    params: tuple[Any, ...],
    *,
    extra: tuple[Any, ...] | None = None,
    use_errno: bool = False,
) -> Any:
    """`extra` has the classes of the variadic arguments of one call."""
    if extra is not None:
        return function_class(result, params, use_errno, _Variadic, extra)
    is_simple = result is None or (issubclass(result, SIMPLE) and result is not ctypes.c_void_p)
    is_plain = is_simple and not _needs_widening(result) and not {Bit, UnsignedChar} & {*params}
    return function_class(result, params, use_errno, None if is_plain else _Converting)


class _Converting:
    """A callback gets and gives whole registers, and converts them in Python."""

    __slots__ = ()

    def __new__(cls: Any, *arguments: Any) -> Any:
        if len(arguments) != 1 or not callable(arguments[0]):
            return FUNCTION.__new__(cls, *arguments)
        result, params, function = cls._restype_, cls._argtypes_, arguments[0]
        returned, convert = _result_of_callback(result)
        last: list[object] = [None]

        def called(*values: Any) -> Any:
            given = [
                it._check_retval_() if type(it) in (Bit, UnsignedChar) else it for it in values
            ]
            last[0] = value = function(*given)  # What it points at lives until the next call.
            return convert(value)

        attributes = {"_restype_": returned, "_argtypes_": params, "_flags_": cls._flags_}
        return ctypes.cast(type("callback", (FUNCTION,), attributes)(called), cls)


class _Variadic:
    """ctypes tells libffi that a call is variadic only if it has more arguments than `argtypes`."""

    __slots__ = ()

    def __new__(cls: Any, *arguments: Any) -> Any:
        if len(arguments) == 1 and callable(arguments[0]):
            raise UnsupportedTypeError("ctypes cannot make a variadic callback")
        return FUNCTION.__new__(cls, *arguments)

    def __call__(self: Any, *values: Any) -> Any:
        fixed, extra = len(self._argtypes_), self._extra_
        if len(values) != fixed + len(extra):
            raise TypeError(f"this call takes {fixed + len(extra)} arguments ({len(values)} given)")
        promoted = []
        for number, (c_type, value) in enumerate(
            zip(extra, values[fixed:], strict=True), fixed + 1
        ):
            try:
                promoted.append(_promoted(c_type, value))
            except TypeError as error:
                raise ctypes.ArgumentError(f"argument {number}: TypeError: {error}") from None
        return FUNCTION.__call__(self, *values[:fixed], *(promoted or [0]))


def _promoted(c_type: Any, value: Any) -> Any:
    """C widens a variadic argument that is smaller than `int` or `double`."""
    if c_type is ctypes.c_float:
        return ctypes.c_double(_as_instance(c_type, value).value)
    if _is_integer_below(c_type, ctypes.c_int):
        return ctypes.c_int(_number(c_type, value))
    return c_type.from_param(value)


def _result_of_callback(result: Any) -> tuple[Any, Callable[[Any], Any]]:
    if result is not None and issubclass(result, RECORDS):
        raise UnsupportedTypeError(
            "ctypes cannot make a callback that returns a record; define the function with "
            "typestore.interop.llvmlite.return_c"
        )
    if result is not None and issubclass(result, POINTER | FUNCTION | ctypes.c_void_p):
        return ctypes.c_void_p, lambda value: _address(result, value)
    if not _needs_widening(result):
        return result, lambda value: value
    if ctypes.sizeof(result) == 4 and _architecture() == "riscv64":
        result = ctypes.c_int32  # There, even an `unsigned int` is extended with its sign.
    return ctypes.c_ssize_t, lambda value: _number(result, value)


def _address(pointer: Any, value: Any) -> int | None:
    if value is None or isinstance(value, int):
        return value
    checked = pointer.from_param(value)
    source: Any = value if isinstance(value, bytes) else checked
    return ctypes.cast(source, ctypes.c_void_p).value


def _needs_widening(result: Any) -> bool:
    """ctypes leaves the rest of a callback's result unset. Only on x86 does libffi fill it."""
    return _is_integer_below(result, ctypes.c_ssize_t) and not _architecture().startswith("x86")


def _is_integer_below(c_type: Any, wider: Any) -> bool:
    code = getattr(c_type, "_type_", None)
    is_integer = isinstance(code, str) and code in _SMALL_INTEGERS
    return is_integer and ctypes.sizeof(c_type) < ctypes.sizeof(wider)


def _number(c_type: Any, value: Any) -> int:
    if not issubclass(c_type, ctypes.c_char):
        return int(_as_instance(ctypes.c_bool if c_type is Bit else c_type, value).value)
    data = bytes(_as_instance(ctypes.c_char, value))
    return int.from_bytes(data, signed=c_type is not UnsignedChar)


def _as_instance(c_type: Any, value: Any) -> Any:
    return value if isinstance(value, c_type) else c_type(value)


@cache
def _architecture() -> str:
    return parse_triple(host_triple()).architecture
