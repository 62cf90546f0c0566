"""Writes types, and the definitions of structs, as LLVM IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from typestore.core.checks import as_integer, as_roots, require
from typestore.core.containment import refuse_self_holders
from typestore.core.paths import path_to
from typestore.core.ropes import MAX_TEXT_LENGTH
from typestore.core.spelling import Speller, body_pieces, number_of
from typestore.core.structs import StructType, is_identified
from typestore.core.traversal import children_of, cycles, postorder
from typestore.core.types import FunctionType, Type
from typestore.errors import UnsupportedTypeError


def format_type(
    t: Type, *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """One type. An identified struct is only its name, such as `%Node`."""
    require(t, Type, "the type")
    return _write([t], [t], opaque_pointers, max_length)


def format_body(
    s: StructType, *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """What follows `%name = type`: `{ i8, %Node* }`, `<{ i8 }>` or `opaque`."""
    require(s, StructType, "the struct")
    refuse_self_holders([s])
    return _write(_body(s), [s], opaque_pointers, max_length)


def format_definitions(
    roots: Iterable[Type], *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """A `%name = type ...` line for each identified struct that the roots reach."""
    starts = as_roots(roots, Type)
    structs = in_definition_order(postorder(starts, children_of))
    parts: list[Type | str] = []
    for struct in structs:
        parts += (struct, " = type ", *_body(struct), "\n")
    return _write(parts, starts, opaque_pointers, max_length)


def in_definition_order(reached: Iterable[Type]) -> list[StructType]:
    """The identified structs among these, in an order that LLVM reads. None may hold itself."""
    structs = [node for node in postorder(reached, _prerequisites) if is_identified(node)]
    refuse_self_holders(structs)
    return structs


def needs_opaque_pointers(roots: Iterable[Type]) -> bool:
    """Whether LLVM 22 would refuse these types' definitions if they kept their pointees.

    It wants a struct's body before that struct is a parameter, even behind a typed pointer.
    """
    reached = list(postorder(roots, children_of))
    functions = [node for node in reached if isinstance(node, FunctionType)]
    params = (param for function in functions for param in function.params)
    if any(is_identified(param) and param.is_opaque for param in params):
        return True
    return any(cycles(reached, _prerequisites))


def _prerequisites(node: Type) -> list[Type]:
    """What LLVM must have read before it reads this. Only a parameter's name needs its body."""
    params = node.params if isinstance(node, FunctionType) else ()
    return [*params, *(child for child in node.children if not is_identified(child))]


def _body(struct: StructType) -> list[Type | str]:
    return ["opaque"] if struct.is_opaque else body_pieces(struct.body, struct.is_packed)


def _write(
    parts: Sequence[Type | str], roots: list[Type], opaque_pointers: bool, max_length: int
) -> str:
    speller = Speller(opaque_pointers, as_integer(max_length, "max_length"))
    rope = speller.rope(parts)
    for node in speller.spelled:
        name = (node._name or "") if isinstance(node, StructType) else ""
        if "\0" in name and number_of(name) is None:
            raise UnsupportedTypeError(
                f"{path_to(roots, node, children_of)} has a NUL in its name, which LLVM IR cannot "
                "spell; write MLIR or an archive"
            )
    return str(rope)
