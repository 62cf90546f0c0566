"""What a header holds: the forms that its declarations reach, and which must come before which."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from typestore.c.writing.bodies import Body
from typestore.c.writing.twins import Form, Twins
from typestore.description.naming import naming_of
from typestore.errors import LimitError, UnsupportedTypeError
from typestore.layout.growing import Growth
from typestore.layout.refusals import Refusal
from typestore.support.traversal import breadth_first, cycles
from typestore.types.structs import StructType
from typestore.types.types import Type


class Outline:
    """Raises unless C can express each declaration.

    What it cannot express behind a pointer becomes an incomplete record, or `void`.
    """

    def __init__(self, declarations: Mapping[str, Type], twins: Twins) -> None:
        self._twins = twins
        self.signatures: dict[Form, Sequence[Form]] = {}
        self._pointees: dict[Form, Type] = {}
        for name, t in declarations.items():
            self._admit(name, t)
        self._growth = Growth(*declarations.values())
        roots: list[Form] = list(declarations.values())
        self.forms = list(breadth_first(roots, self._reach))
        for group in list(cycles(self.forms, self.needs)):
            for it in group:  # C has no array of a record that is still being defined.
                self._pointees.pop(it, None)

    def body(self, form: Form) -> Body | None:
        return form if isinstance(form, Body) else self._twins.bodies.get(form)

    def is_record(self, form: Form) -> bool:
        """Whether C knows it by a tag. It may have no body."""
        if isinstance(form, Body) or form in self._twins.made:
            return self.body(form) is not None
        if found := self._twins.layouts.get(form):
            return found.category in ("struct", "union", "enum")
        return isinstance(form, StructType) or naming_of(form).keyword in ("struct", "union")

    def parts(self, form: Form) -> Sequence[Form]:
        """The members' types, the signature, or the one type that it is derived from."""
        if body := self.body(form):
            return list(_member_types(body))
        assert isinstance(form, Type)
        if form in self._pointees:
            return (self._pointees[form],)
        if form not in self._twins.made:
            return self.signatures.get(form, ())
        inner = self._twins.inner(form)
        return () if inner is None else (inner,)

    def needs(self, form: Form) -> Sequence[Form]:
        """What must be written first. A pointer and a prototype need only a record's tag."""
        if form in self._pointees or form in self.signatures:
            return [it for it in self.parts(form) if not self.is_record(it)]
        return self.parts(form)

    def _admit(self, name: str, t: Type) -> None:
        start = f"cannot write {name[:80]!r} in C"
        try:
            refusal = self._refusal(t) or self._twins.misalignment(t)
        except UnsupportedTypeError as error:  # The target lacks one of its C types.
            raise UnsupportedTypeError(f"{start}: {error}") from None
        is_opaque = refusal and len(refusal.way.steps) == 1 and t not in self._twins.layouts
        if refusal is None or (is_opaque and self.is_record(t) and not t.children):
            return
        cause = str(refusal) if refusal.error else f"{refusal.way}: {refusal.reason}"
        raise (refusal.error or UnsupportedTypeError)(f"{start}: {cause}")

    def _refusal(self, t: Type) -> Refusal | None:
        naming = naming_of(t)
        if naming.is_void or t in self.signatures:
            return None
        if not naming.signature:
            return self._twins.refusal(t)
        found = self._twins.signature(t)
        if isinstance(found, Refusal):
            return found
        self.signatures[t] = found
        return None

    def _reach(self, form: Form) -> Sequence[Form]:
        if isinstance(form, Body):
            return self.parts(form)
        pointee = self._twins.pointee(form)
        if pointee is None:
            parts = self.parts(form)
            held = [
                t for it in parts for t in (_member_types(it) if isinstance(it, Body) else [it])
            ]
            self._growth.enter(form, held)
        elif self._growth.follows(form, pointee) and self._can_point_at(pointee):
            self._pointees[form] = pointee
        return self.parts(form)

    def _can_point_at(self, pointee: Type) -> bool:
        try:
            return self._refusal(pointee) is None or self.is_record(pointee)
        except LimitError:  # A generic that doubles an array soon has an instance too large.
            return False


def _member_types(body: Body) -> Iterator[Type]:
    for it in body.slots:
        if isinstance(it.held, Body):
            yield from _member_types(it.held)
        elif not it.is_padding:
            yield it.held
