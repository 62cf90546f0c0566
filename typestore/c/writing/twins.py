"""A type's *twin* is the C type that has its layout, and that C passes in the same registers.

Twins are made in a context of their own, and every pointer's is `void *`. So a twin depends only
on what the type holds by value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal, TypeAlias, cast

from typestore.c import scalars
from typestore.c.abi import abi_of
from typestore.c.calls import Call
from typestore.c.contents import AGGREGATES, contents
from typestore.c.data_models import model_of
from typestore.c.disputes import ADVICE, layout_dispute
from typestore.c.types import (
    Array,
    Atomic,
    Enum,
    Function,
    Pointer,
    Record,
    Scalar,
    layout_in_c,
    model_for,
)
from typestore.c.writing.bodies import Bodies, Body
from typestore.c.writing.routes import differences
from typestore.description.naming import naming_of
from typestore.description.type_layout import MemberLayout, TypeLayout, VariantLayout
from typestore.errors import UnsupportedTypeError
from typestore.layout.data_layout import DataLayout
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal, refuse
from typestore.layout.targets import parse_triple
from typestore.support.traversal import postorder_outside
from typestore.types.context import Context
from typestore.types.primitives import keyword_types
from typestore.types.spelling import brief
from typestore.types.types import FloatType, IntegerType, PointerType, Type

# What is written where a type is used: the type, or a record that has no type of the user's.
Form: TypeAlias = Type | Body

_INTEGERS = ("char", "short", "int", "long", "long long", "__int128")
_MOST_CANDIDATES = 60


class _Inexpressible(Exception):
    """The text is the rest of a sentence about the type."""


class Twins:
    """On x86-64, some records have no one form that clang and gcc both pass as `lower_call` does.
    `needs_two_forms` then says so, and `only_for` gives the twins for one of the two."""

    def __init__(self, layout: DataLayout, only_for: Literal["clang", "gcc"] | None = None) -> None:
        self.scratch, self.layout, self._only_for = Context(), layout, only_for
        self.needs_two_forms = False
        self.made: dict[Type, Type] = {}
        self.bodies: dict[Type, Body] = {}
        self.layouts: dict[Type, TypeLayout] = {}
        self.passed_for: dict[Body, Type] = {}
        self.passed_otherwise: set[Body] = set()
        self._refusals: dict[Type, Refusal | None] = {}
        self._passed: dict[Type, Form | None] = {}
        self._bodies = Bodies(self.scratch, layout, self.made, self.bodies)
        self._abi = abi_of(layout)
        self._scalars = self._known_scalars()

    def refusal(self, root: Type) -> Refusal | None:
        """Why the type has no twin. With None, it and its parts are in `made`."""
        for t in postorder_outside(self._refusals, [root], self._parts):
            self._refusals[t] = self._find(t)
        return self._refusals[root]

    def misalignment(self, t: Type) -> Refusal | None:
        """For a type that stands alone. In a record, its member can have an attribute."""
        if t in self.made:
            own, in_c = self.layouts[t].align, layout_in_c(self.made[t], self.layout).align
            if own != in_c:
                return refuse(t, f"it is aligned to {own}, and C's type to {in_c}")
        return None

    def inner(self, t: Type) -> Type | None:
        """An element, or the type within `_Atomic`."""
        found, atomic = self.layouts[t], naming_of(t).atomic
        return found.element if atomic is None and found.category != "pointer" else atomic

    def pointee(self, t: Type) -> Type | None:
        return self.layouts[t].element if isinstance(self.made.get(t), Pointer) else None

    def signature(self, function: Type) -> list[Form] | Refusal:
        """The result and the parameters of the prototype that has the call of `lower_call`."""
        model_for(function, self.layout)
        types = naming_of(function).signature
        if naming_of(function).is_variadic and len(types) == 1:
            return refuse(function, "in C11, a variadic function needs a parameter")
        places = ["result", *[f"parameter {n}" for n in range(len(types) - 1)]]
        for place, t in zip(places, types, strict=True):
            if not naming_of(t).is_void and (refusal := self.refusal(t)):
                return refusal.within(function, place)
        forms = [self._as_passed(t) if self._is_array(t) else t for t in types]
        if self._abi is None:
            return forms
        try:
            wanted = self._abi.lower_call(cast(Function, function))
            for at in self._differences(wanted, self._call(function, forms)):
                forms[at] = self._as_passed(types[at])
            call = self._call(function, forms)
        except UnsupportedTypeError as error:
            return refuse(function, str(error))
        for at in self._differences(wanted, call):
            reason = "C has no type with its layout that is passed as it is; pass a pointer"
            return refuse(types[at], reason).within(function, places[at])
        for at in self._differences(wanted, wanted.emitted):
            if not isinstance(types[at], Record):  # C's own unions are as the user wrote them.
                reason = "clang's code would leave out some of its bytes; pass a pointer"
                return refuse(types[at], reason).within(function, places[at])
        if call.dispute and self._only_for != "clang":
            odd = "the platform's compiler may pass the C type of one of its values otherwise"
            return refuse(function, wanted.dispute or f"{odd}; {ADVICE}")
        return forms

    def _parts(self, t: Type) -> list[Type]:
        if isinstance(size := measure(t, self.layout), Refusal) or size.is_scalable:
            return []
        found = self.layouts[t] = layout_in_c(t, self.layout)
        if (inner := self.inner(t)) is not None:
            return [inner]
        return [] if found.category == "complex" else [it.type for it in found.all_members]

    def _find(self, t: Type) -> Refusal | None:
        found = self.layouts.get(t)
        if found is None:
            size = measure(t, self.layout)
            if isinstance(size, Refusal):
                return size._replace(error=size.error or self.layout._refusal_error())
            return refuse(t, "its size is known only at run time")
        inner = self.inner(t)
        if inner is not None and (refusal := self._refusals[inner]):
            return refusal.within(t, "element")
        if inner is None and found.category != "complex":
            for position, it in enumerate(found.all_members):
                if refusal := self._refusals[it.type]:
                    return refusal.within(t, f"member {it.name or position!r:.80}")
        try:
            self.made[t] = self._twin(t, found)
        except _Inexpressible as reason:
            return refuse(t, str(reason))
        return None

    def _twin(self, t: Type, found: TypeLayout) -> Type:
        scratch, held = self.scratch, found.llvm_type
        if found.size >> 8 * self.layout.store_size(scratch.ptr) - 1:
            raise _Inexpressible(f"its {found.size:,} bytes are more than C allows on this target")
        if isinstance(t, Scalar | Enum):
            return Scalar(scratch, t.integer.name if isinstance(t, Enum) else t.name)
        if isinstance(t, Atomic):
            return self._atomic(t)
        if found.category in ("struct", "union", "enum"):
            return self._record(t, found)
        if found.category in ("array", "vector"):
            return self._sequence(found)
        if found.category == "pointer":
            if isinstance(held, PointerType) and held.address_space:
                raise _Inexpressible("C has no pointer to another address space")
            return Pointer(scratch, Scalar(scratch, "void"))
        if (twin := self._scalars.get(_scalar_key(found))) is not None:
            return twin
        raise _Inexpressible(f"C has no such type on {self.layout.triple}")

    def _atomic(self, t: Atomic) -> Type:
        if isinstance(self.made[t.type], Array):
            raise _Inexpressible("C has no atomic array")
        twin = Atomic(self.scratch, self.made[t.type])
        if layout_dispute(twin, self.layout):
            raise _Inexpressible(f"{layout_dispute(t, self.layout)}; {ADVICE}")
        return twin

    def _known_scalars(self) -> dict[tuple[object, ...], Scalar]:
        names = ["signed char", *_INTEGERS[1:], *[f"unsigned {it}" for it in _INTEGERS]]
        names += [it for it in scalars.NAMES if it not in ("void", "char")]
        known: dict[tuple[object, ...], Scalar] = {}
        for it in [Scalar(self.scratch, name) for name in names]:
            with suppress(UnsupportedTypeError):
                known.setdefault(_scalar_key(self.layout.type_layout(it)), it)
        return known

    def _sequence(self, found: TypeLayout) -> Type:
        assert found.element is not None
        element, length = self.made[found.element], found.count or 0
        inner = layout_in_c(element, self.layout)
        if length and (found.stride, found.size) != (inner.size, length * inner.size):
            raise _Inexpressible("C puts no room between elements, or after the last")
        if found.category == "array":
            if inner.size % inner.align or (isinstance(element, Array) and element.count is None):
                raise _Inexpressible("C has no array of such elements")
            return Array(self.scratch, element, found.count)
        if inner.category not in ("integer", "float") or length.bit_count() != 1:
            raise _Inexpressible("a vector of C holds numbers, and a power of two of them")
        held = inner.llvm_type
        if isinstance(held, IntegerType):
            return self.scratch.vector(self.scratch.integer(held.width), length)
        return self.scratch.vector(keyword_types(self.scratch)[str(held)], length)

    def _record(self, t: Type, found: TypeLayout) -> Type:
        if body := self._best_body(t, found):
            self.bodies[t] = body
            return body.twin
        if not found.size:  # MSVC gives an empty record 4 bytes.
            for it in self._scalars.values():
                if self.layout.abi_align(it) == found.align:
                    return Array(self.scratch, it, 0)
        for body in islice(self._bodies.candidates(found), 1):
            dispute = layout_dispute(t, self.layout) or layout_dispute(body.twin, self.layout)
            raise _Inexpressible(re.sub(r"\w+ twin\d+", "its C type", f"{dispute}; {ADVICE}"))
        raise _Inexpressible(f"no record of C has its layout on {self.layout.triple}")

    def _best_body(self, t: Type, found: TypeLayout) -> Body | None:
        """The first that every compiler passes as the type is, or else that clang does."""
        if isinstance(t, Record) and (body := self._bodies.as_defined(t, found)):
            made = self.layout.type_layout(body.twin)
            is_same = (made.size, made.align) == (found.size, found.align)
            if is_same and not layout_dispute(body.twin, self.layout):
                return body
        first = for_clang = None
        for body in self._candidates(t, found):
            if layout_dispute(body.twin, self.layout):
                continue
            if self._abi is None or (first is None and _is_plain(body, found)):
                return body
            first = first or body
            try:
                wanted = self._abi.lower_call(t.context.function(t, [t]))
                call = self._abi.lower_call(Function(self.scratch, body.twin, [body.twin]))
            except UnsupportedTypeError:
                return body  # It cannot be passed by value at all.
            if not self._differences(wanted, call):
                if not call.dispute or self._only_for == "clang":
                    return body
                if for_clang is None:
                    for_clang, is_ours = body, not wanted.dispute
        if for_clang and is_ours and parse_triple(call.triple).architecture == "x86_64":
            self.needs_two_forms = True
        if first and not for_clang:
            self.passed_otherwise.add(first)
        return for_clang or first

    def _candidates(self, t: Type, found: TypeLayout) -> Iterator[Body]:
        yield from islice(self._bodies.candidates(found), _MOST_CANDIDATES)
        if self._abi is None or not found.variants or found.size not in (8, 16):
            return
        # clang takes the LLVM types of a union's registers from its first member that fills it.
        with suppress(UnsupportedTypeError):
            pieces = self._abi.lower_call(t.context.function(t, [])).result.pieces
            names = ["double" if isinstance(it.type, FloatType) else "long long" for it in pieces]
            words = [
                MemberLayout(None, Scalar(self.scratch, name), 64 * at, 64)
                for at, name in enumerate(names[: found.size // 8])
            ]
            variants = [VariantLayout("_words", words, None), *found.variants]
            yield from islice(self._bodies.candidates(replace(found, variants=variants)), 2)

    def _is_array(self, t: Type) -> bool:
        return isinstance(self.made.get(t), Array)

    def _as_passed(self, t: Type) -> Form:
        """What `lower_call` takes the type for, where its twin may be passed otherwise."""
        if t not in self._passed:
            self._passed[t] = form = self._find_passed(t, self.layouts[t])
            if isinstance(form, Body):
                self.passed_for[form] = t
        form = self._passed[t]
        return t if form is None else form

    def _find_passed(self, t: Type, found: TypeLayout) -> Form | None:
        if self._is_array(t):
            whole = MemberLayout("items", t, 0, 8 * found.size)
            return self._best_body(t, TypeLayout(found.size, found.align, [whole]))
        if found.tag is None and not found.variants:
            return None
        flat = contents(t, model_of(self.layout))
        if flat.category in AGGREGATES:
            whole_layout = TypeLayout(flat.size, flat.align, flat.members)
            if flat.category == "union":
                whole_layout = replace(whole_layout, category="union")
            return self._best_body(t, whole_layout)
        if flat.category != "pointer":
            assert found.tag is not None
            return found.tag.type
        while (found := self.layouts[t]).category != "pointer":
            t = next(it.type for it in found.all_members if it.size_in_bits and it is not found.tag)
        return t

    def _call(self, function: Type, forms: Sequence[Form]) -> Call:
        assert self._abi is not None
        void = Scalar(self.scratch, "void")
        twins = [it.twin if isinstance(it, Body) else self.made.get(it, void) for it in forms]
        if any(isinstance(it, Array) for it in twins):
            raise UnsupportedTypeError("C cannot pass a value of size 0 on this target")
        return self._abi.lower_call(
            Function(self.scratch, twins[0], twins[1:], naming_of(function).is_variadic)
        )

    def _differences(self, one: Call, other: Call) -> list[int]:
        return differences(one, other, by_registers=self._only_for == "gcc")


def _scalar_key(found: TypeLayout) -> tuple[object, ...]:
    if found.category == "boolean":
        return found.category, found.size
    assert found.llvm_type is not None
    held = found.llvm_type.children[0] if found.category == "complex" else found.llvm_type
    return found.category, found.size, brief(held), found.category == "integer" and found.is_signed


def _is_plain(body: Body, found: TypeLayout) -> bool:
    """Whether it is just the members, one after another, as `lower_call` takes them to be."""
    has_extras = any(it.align or it.is_padding or isinstance(it.held, Body) for it in body.slots)
    is_whole = len(body.slots) == len(found.all_members) and found.category != "enum"
    return is_whole and not (has_extras or body.twin.packed or body.twin.pack or body.twin.align)
