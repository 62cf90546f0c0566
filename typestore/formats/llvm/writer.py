"""Writes types, and the definitions of structs, as LLVM IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from typestore.errors import UnsupportedTypeError
from typestore.support.arguments import as_integer, require
from typestore.support.ropes import MAX_TEXT_LENGTH
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import as_roots
from typestore.types.containment import refuse_self_holders
from typestore.types.llvm_form import (
    llvm_children,
    llvm_contained,
    llvm_form,
    llvm_struct,
    require_lowering,
)
from typestore.types.paths import path_to
from typestore.types.spelling import Speller, body_pieces, number_of
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, Type


def format_type(
    t: Type, *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """One type. An identified struct is only its name, such as `%Node`."""
    require(t, Type, "the type")
    t = llvm_form(t)
    return _write([t], [t], opaque_pointers, max_length)


def format_body(
    s: Type, *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """What follows `%name = type`: `{ i8, %Node* }`, `<{ i8 }>` or `opaque`."""
    struct = llvm_struct(s)
    refuse_self_holders([struct])
    return _write(_body(struct), [struct], opaque_pointers, max_length)


def format_definitions(
    roots: Iterable[Type], *, opaque_pointers: bool = False, max_length: int = MAX_TEXT_LENGTH
) -> str:
    """A `%name = type ...` line for each identified struct that the roots reach."""
    starts = [llvm_form(root) for root in as_roots(roots, Type)]
    require_lowering(starts, starts, llvm_contained if opaque_pointers else llvm_children)
    structs = in_definition_order(postorder(starts, llvm_children))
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
    reached = list(postorder(map(llvm_form, roots), llvm_children))
    functions = [node for node in reached if isinstance(node, FunctionType)]
    params = (param for function in functions for param in function.params)
    if any(is_identified(param) and param.is_opaque for param in params):
        return True
    return any(cycles(reached, _prerequisites))


def _prerequisites(node: Type) -> list[Type]:
    """What LLVM must have read before it reads this. Only a parameter's name needs its body."""
    params = node.params if isinstance(node, FunctionType) else ()
    return [*params, *(child for child in llvm_children(node) if not is_identified(child))]


def _body(struct: StructType) -> list[Type | str]:
    if struct.is_opaque:
        return ["opaque"]
    return body_pieces(llvm_children(struct), struct.is_packed)


def _write(
    parts: Sequence[Type | str], roots: list[Type], opaque_pointers: bool, max_length: int
) -> str:
    def spelled_parts(node: Type) -> tuple[Type, ...]:
        if is_identified(node):
            return ()
        return llvm_contained(node) if opaque_pointers else llvm_children(node)

    require_lowering(roots, [it for it in parts if not isinstance(it, str)], spelled_parts)
    speller = Speller(opaque_pointers, as_integer(max_length, "max_length"))
    rope = speller.rope(parts)
    for node in filter(is_identified, speller.spelled):
        name = node.name or ""
        if "\0" in name and number_of(name) is None:
            raise UnsupportedTypeError(
                f"{path_to(roots, node, llvm_children)} has a NUL in its name, "
                "which LLVM IR cannot spell; write MLIR or an archive"
            )
    return str(rope)
