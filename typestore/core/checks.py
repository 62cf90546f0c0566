"""What the arguments of a new type must satisfy. A type that is already in a table skips this."""

from __future__ import annotations

from operator import index

from typestore.core.roles import PLACES
from typestore.core.spelling import brief
from typestore.core.types import Type
from typestore.errors import ContextMismatchError, InvalidTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from typestore.core.nodes import Node

    N = TypeVar("N", bound=Node)

MAX_WIDTH = 2**23
MAX_ADDRESS_SPACE = 2**24 - 1
MAX_ARRAY_COUNT = 2**64 - 1
MAX_VECTOR_COUNT = 2**32 - 1
MAX_INT_PARAM = 2**32 - 1


def check_children(context: object, children: tuple[Any, ...], role: int) -> None:
    """Raises unless each child is a type of this context that may play this role."""
    position = 0
    try:
        for child in children:
            if child._context is not context or not child._roles & role:
                break
            position += 1
        else:
            return
    except (AttributeError, TypeError):
        pass  # It is no type at all. To ask that of each child first would double the cost.
    raise refusal(context, children[position], role, position)


def refusal(context: object, child: object, role: int, position: int, place: str = "") -> Exception:
    """The error for a child that cannot play this role, at this position among its peers."""
    usual_place, rule = PLACES[role]
    place = place or usual_place.format(position)
    if not isinstance(child, Type):
        return TypeError(f"{place} must be a Type, not {type(child).__name__}")
    if child._context is not context:
        return ContextMismatchError(
            f"{place} is {brief(child)} of another context; "
            "make it in this one, or bring it over with link()"
        )
    return InvalidTypeError(f"{place} cannot be {brief(child)}: {rule}")


def as_integer(value: Any, what: str) -> int:
    """A plain int. `True` and `32.0` are refused, though as keys they would equal 1 and 32."""
    if type(value) is int:
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be an int, not {type(value).__name__}")
    return int(index(value))


def check_range(value: int, what: str, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise InvalidTypeError(f"{what} must be from {lowest} to {highest}, not {show_int(value)}")


def show_int(value: int) -> str:
    """An integer for a message, however large."""
    return str(value) if value.bit_length() <= 128 else f"a number of {value.bit_length()} bits"


def as_name(name: object) -> str:
    """A plain str that stands for exactly one string of bytes."""
    if type(name) is str:
        plain = name
        if plain.isascii():
            return plain
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    try:
        decoded = name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        decoded = ""
    if decoded != name:
        raise InvalidTypeError(
            f"the name {name[:80]!a} is not what any bytes decode to; "
            "make it with data.decode('utf-8', 'surrogateescape')"
        )
    return decoded


def require(value: object, expected: type, what: str) -> None:
    """Raises TypeError unless the value is of the expected class."""
    if not isinstance(value, expected):
        # llvmlite has a Context and a Type too.
        is_ours = expected.__module__.startswith(("typestore", "builtins", "collections"))
        name = expected.__name__ if is_ours else f"{expected.__module__}.{expected.__name__}"
        raise TypeError(f"{what} must be a {name}, not {type(value).__name__}")


def ensure(condition: bool, reason: str) -> None:
    """For a reader that catches the ValueError, and adds the place where it happened."""
    if not condition:
        raise ValueError(reason)


def as_roots(roots: Any, expected: type[N]) -> list[N]:
    """One node or an iterable of them, as a list of nodes that share a context."""
    nodes = [roots] if isinstance(roots, expected) else list(roots)
    for node in nodes:
        require(node, expected, "each root")
        if node._context is not nodes[0]._context:
            raise ContextMismatchError(
                f"{node!r} and {nodes[0]!r} belong to different contexts; join them with link()"
            )
    return nodes
