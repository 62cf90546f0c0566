"""Finds the definition, in `typestore.c`'s terms, that has the layout which clang gives a record.

`typestore.c` has no `packed` on one member and no alignment on a typedef, and libclang does not
give the value of `#pragma pack`. So the few definitions that could mean the same are measured.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typestore import c
from typestore.c.contents import is_empty
from typestore.c.disputes import ADVICE, layout_dispute
from typestore.c.homogeneous import homogeneous
from typestore.c.members import fields_of
from typestore.c.types import layout_in_c
from typestore.engine.questions import atomically
from typestore.errors import TypeStoreError
from typestore.interop.clang.attributes import Attributes, Inexpressible
from typestore.interop.clang.source import Source
from typestore.types.types import Type

_PACKS = (None, 16, 8, 4, 2, 1)


class Field(NamedTuple):
    """A member as clang has it. `type_align` is that of its type as written, typedefs and all."""

    member: c.Member
    packed: bool
    type_align: int


class Measures(NamedTuple):
    size: int
    align: int
    offsets_in_bits: tuple[int, ...]


class Definition(NamedTuple):
    members: Sequence[c.Member]
    packed: bool
    align: int | None
    pack: int | None


class _Undo(Exception):
    """Takes a trial's definition back. It carries what the trial has found."""


class Fitter:
    def __init__(self, source: Source) -> None:
        self._source, self._abi, self._model = source, source.abi, source.model
        self._is_arm = source.parts.architecture == "arm"

    def define(
        self, record: c.Record, own: Attributes, fields: Sequence[Field], clangs: Measures
    ) -> None:
        """Gives the record a body with clang's measures, or leaves it incomplete."""
        feature = next(self._odd_spellings(own, fields), None)
        if feature and (dispute := layout_dispute(record, self._abi, feature)):
            raise Inexpressible(f"{dispute}; {ADVICE}")
        candidates = list(self._candidates(own, fields))
        is_passed = isinstance(self._abi, c.Abi)
        # `aligned` hides what the pragma did to the members' alignment, by which Arm passes it.
        if is_passed and own.align and own.may_have_pack:
            trials = [self._try(record, it, None) for it in candidates]
            if len({it[1] for it in trials if it and it[0] == clangs}) > 1:
                raise Inexpressible(
                    "how it is passed depends on its `#pragma pack`, "
                    "whose value libclang does not give"
                )
        if is_passed and self._is_arm and self._has_realigned_floats(fields):
            raise Inexpressible("how it is passed depends on the alignment of a typedef")
        misfits = []
        for definition in candidates:
            misfit = self._try(record, definition, clangs)
            if misfit is None:
                return
            misfits.append(misfit[0])
        raise Inexpressible(_difference(misfits[0], clangs, fields))

    def _align_of(self, t: Type) -> int:
        return layout_in_c(t, self._abi).align

    def _odd_spellings(self, own: Attributes, fields: Sequence[Field]) -> Iterator[str]:
        """Attributes that clang may ignore where gcc does not, so that no definition shows them."""
        rules = self._model.record_rules
        for it in fields:
            is_bit_field = it.member.bits is not None
            if rules == "msvc" or (rules == "gcc" and not is_bit_field):
                continue
            natural = self._align_of(it.member.type)
            if is_bit_field and it.type_align != natural:
                yield "a bit-field whose typedef is `aligned`"
            if rules == "mingw" and is_bit_field and it.packed:
                yield "a packed bit-field"
            if rules == "mingw" and it.type_align < natural and not (it.packed or own.packed):
                yield "a member whose typedef is `aligned` below the natural alignment"

    def _has_realigned_floats(self, fields: Sequence[Field]) -> bool:
        """On Arm's stack, clang aligns a record of floats by their typedef."""
        model = self._model
        is_realigned = any(it.type_align != self._align_of(it.member.type) for it in fields)
        whole = [it.member.type for it in fields if it.member.bits != 0]
        return is_realigned and all(homogeneous(t, model) or is_empty(t, model) for t in whole)

    def _try(
        self, record: c.Record, definition: Definition, wanted: Measures | None
    ) -> tuple[Measures, str] | None:
        """Keeps the definition if it fits. Otherwise gives its measures, and how it is passed."""
        abi, context, target = self._abi, record.context, self._source.target

        def attempt() -> None:
            members, packed, align, pack = definition
            body = fields_of(record, members), packed, align, pack
            record.set_body(body if target is None else (*body, target))
            found = abi.type_layout(record)
            offsets = tuple([it.offset_in_bits for it in found.members])
            ours = Measures(found.size, found.align, offsets)
            if wanted is None and isinstance(abi, c.Abi):
                function = c.Function(context, record, [c.Scalar(context, "int"), record])
                call = abi.lower_call(function)
                # On Arm's stack, only gcc heeds the pragma for a record of floats.
                is_disputed = self._is_arm and call.dispute is not None
                raise _Undo(ours, call.declaration("f") + " disputed" * is_disputed)
            if ours != wanted:
                raise _Undo(ours, "")
            if dispute := layout_dispute(record, abi):
                raise Inexpressible(f"{dispute}; {ADVICE}")

        try:
            atomically(context, attempt)
        except _Undo as found:
            return found.args[0], found.args[1]
        except TypeStoreError as error:
            raise Inexpressible(str(error)) from None
        return None

    def _candidates(self, own: Attributes, fields: Sequence[Field]) -> Iterator[Definition]:
        for members, packed in self._spellings(own, fields):
            for pack in _PACKS if own.may_have_pack else [None]:
                yield Definition(members, packed, own.align, pack)

    def _spellings(
        self, own: Attributes, fields: Sequence[Field]
    ) -> Iterator[tuple[list[c.Member], bool]]:
        """The members, and whether the record is packed. The plainest come first."""
        naturals = [self._align_of(it.member.type) for it in fields]
        pairs = list(zip(fields, naturals, strict=True))
        raised = [it.type_align if it.type_align > natural else 1 for it, natural in pairs]
        kept = [1 if it.packed or own.packed else it.type_align for it in fields]
        is_lowered = not own.packed and any(
            max(align, it.member.align or 1) < natural
            for align, (it, natural) in zip(kept, pairs, strict=True)
        )
        # With `aligned`, equal measures would not show that the members' alignment is equal too.
        if not (is_lowered and own.align):
            plain = _aligned(fields, list(map(min, raised, kept)))
            yield plain, own.packed
            # Microsoft's rules keep a typedef's alignment even in a packed record.
            if self._model.record_rules == "msvc":
                asked = [1 if it.type_align == natural else it.type_align for it, natural in pairs]
                yield _aligned(fields, asked), own.packed
        if is_lowered:
            # Pack them all, and give each its alignment back. That would move most bit-fields.
            whole = [1 if it.member.bits else align for it, align in zip(fields, kept, strict=True)]
            if max(whole) == max(kept):
                yield _aligned(fields, whole), True
            yield _aligned(fields, kept), True


def _aligned(fields: Sequence[Field], least: Sequence[int]) -> list[c.Member]:
    return [
        it.member if align <= (it.member.align or 1) else _with_align(it.member, align)
        for it, align in zip(fields, least, strict=True)
    ]


def _with_align(member: c.Member, align: int) -> c.Member:
    return c.Member(member.name, member.type, bits=member.bits, align=align)


def _difference(ours: Measures, clangs: Measures, fields: Sequence[Field]) -> str:
    moved = [
        f"puts {repr(it.member.name) if it.member.name else f'member {position}'} at bit {theirs}, "
        f"not {mine}"
        for position, (it, mine, theirs) in enumerate(
            zip(fields, ours.offsets_in_bits, clangs.offsets_in_bits, strict=True)
        )
        if mine != theirs
    ]
    sized = (
        f"gives it size {clangs.size} and alignment {clangs.align}, "
        f"not {ours.size} and {ours.align}"
    )
    return f"typestore.c cannot express its layout: clang {moved[0] if moved else sized}"
