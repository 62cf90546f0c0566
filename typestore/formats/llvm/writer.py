"""Writes types, and the definitions of structs, as LLVM IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from typestore.errors import UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import as_integer, require
from typestore.support.ropes import MAX_TEXT_LENGTH
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import as_roots
from typestore.types.paths import path_to
from typestore.types.spelling import Speller, body_pieces, number_of
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, Type


def format_type(
    t: Type,
    *,
    opaque_pointers: bool = False,
    max_length: int = MAX_TEXT_LENGTH,
    layout: Layout | None = None,
) -> str:
    """One type. An identified struct is only its name, such as `%Node`.

    `layout` is the target, which only a kind with a `lower_for` needs.
    """
    require(t, Type, "the type")
    forms = LlvmForms(layout, not opaque_pointers)
    t = forms.of(t)
    return _write([t], [t], forms, opaque_pointers, max_length)


def format_body(
    s: Type,
    *,
    opaque_pointers: bool = False,
    max_length: int = MAX_TEXT_LENGTH,
    layout: Layout | None = None,
) -> str:
    """What follows `%name = type`: `{ i8, %Node* }`, `<{ i8 }>` or `opaque`."""
    forms = LlvmForms(layout, not opaque_pointers)
    struct = forms.struct(s)
    forms.refuse_self_holders([struct])
    return _write(_body(struct, forms), [struct], forms, opaque_pointers, max_length)


def format_definitions(
    roots: Iterable[Type],
    *,
    opaque_pointers: bool = False,
    max_length: int = MAX_TEXT_LENGTH,
    layout: Layout | None = None,
) -> str:
    """A `%name = type ...` line for each identified struct that the roots reach."""
    forms = LlvmForms(layout)
    starts = [forms.of(root) for root in as_roots(roots, Type)]
    in_order = postorder(postorder(starts, forms.children), partial(_prerequisites, forms))
    structs = [node for node in in_order if is_identified(node)]
    forms.refuse_self_holders(structs)
    parts: list[Type | str] = []
    for struct in structs:
        parts += (struct, " = type ", *_body(struct, forms), "\n")
    return _write(parts, starts, forms, opaque_pointers, max_length)


def needs_opaque_pointers(roots: Iterable[Type], forms: LlvmForms) -> bool:
    """Whether LLVM 22 would refuse these types' definitions if they kept their pointees.

    It wants a struct's body before that struct is a parameter, even behind a typed pointer.
    """
    reached = list(postorder(map(forms.of, roots), forms.children))
    functions = [node for node in reached if isinstance(node, FunctionType)]
    params = (param for function in functions for param in function.params)
    if any(is_identified(param) and param.is_opaque for param in params):
        return True
    return any(cycles(reached, partial(_prerequisites, forms)))


def _prerequisites(forms: LlvmForms, node: Type) -> list[Type]:
    """What LLVM must have read before it reads this. Only a parameter's name needs its body."""
    params = node.params if isinstance(node, FunctionType) else ()
    return [*params, *(child for child in forms.children(node) if not is_identified(child))]


def _body(struct: StructType, forms: LlvmForms) -> list[Type | str]:
    if struct.is_opaque:
        return ["opaque"]
    return body_pieces(forms.children(struct), struct.is_packed)


def _write(
    parts: Sequence[Type | str],
    roots: list[Type],
    forms: LlvmForms,
    opaque_pointers: bool,
    max_length: int,
) -> str:
    speller = Speller(opaque_pointers, as_integer(max_length, "max_length"))
    rope = speller.rope(parts)
    for node in filter(is_identified, speller.spelled):
        name = node.name or ""
        if "\0" in name and number_of(name) is None:
            raise UnsupportedTypeError(
                f"{path_to(roots, node, forms.children)} has a NUL in its name, "
                "which LLVM IR cannot spell; write MLIR or an archive"
            )
    return str(rope)
