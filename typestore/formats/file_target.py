"""The target that a file names, and whether two files name the same one."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from typestore.engine.memos import Cache
from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import LinkError, ParseError, UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.layout.data_layout import DataLayout
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal
from typestore.support.arguments import require
from typestore.support.traversal import children_of, postorder
from typestore.types.context import Context
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, Type


class FileTarget(NamedTuple):
    """As the file spells them. Either may be one that typestore does not know."""

    data_layout: str | None = None
    triple: str | None = None

    @staticmethod
    def of(layout: DataLayout) -> FileTarget:
        require(layout, DataLayout, "the layout")
        return FileTarget(str(layout), None if layout._target is None else layout._target.triple)

    @property
    def is_named(self) -> bool:
        return self.data_layout is not None or bool(self.triple)

    def layout_for(self, context: Context) -> DataLayout | None:
        """None if it names no target. Raises for a malformed layout, or an unknown triple alone."""
        # As in LLVM, an empty layout beside a triple means the triple's.
        if self.triple and not self.data_layout:
            return DataLayout.for_target(self.triple)
        if self.data_layout is None:
            return None
        stated = DataLayout(self.data_layout)
        if self.triple:
            with suppress(UnsupportedTypeError):
                # Only C's types and their like need more than the string.
                whole = DataLayout.for_target(self.triple)
                if str(whole) == str(stated) or (
                    has_user_kinds(context) and _difference(whole, stated, context) is None
                ):
                    return whole
        return stated

    def joined(self, other: FileTarget, context: Context, kept: Context) -> FileTarget:
        """The target of `kept`, whose own is this one, once `context` is linked into it.

        Each version of LLVM, and MLIR, writes a target's layout in its own way. So two strings
        clash only if they measure a basic type or one of the other file's types differently.
        """
        if self == other or not (self.is_named and other.is_named):
            return self if self.is_named else other
        if self.triple and other.triple and not _is_same(self.triple, other.triple):
            raise self._clash(other, "")
        if self.data_layout != other.data_layout:
            try:
                ours, theirs = self.layout_for(kept), other.layout_for(context)
            except (ParseError, UnsupportedTypeError) as error:
                raise self._clash(other, f" ({error})") from None
            assert ours is not None and theirs is not None
            if difference := _difference(ours, theirs, context):
                raise self._clash(other, f", and they differ in {difference}")
        data_layout = self.data_layout if self.triple else self.data_layout or other.data_layout
        return FileTarget(data_layout, self.triple or other.triple)

    def _clash(self, other: FileTarget, detail: str) -> LinkError:
        by_triple = self.triple and other.triple and not detail
        ours, theirs = (
            printable((it.triple if by_triple else it.data_layout or it.triple) or "")[:200]
            for it in (self, other)
        )
        return LinkError(
            f"it is for the target '{theirs}', but an earlier file is for '{ours}'{detail}; "
            "link the files of each target apart"
        )


_RECORDED: Cache[None, FileTarget] = Cache()


def record(context: Context, target: FileTarget) -> None:
    """Notes the target of a context that was made from files. Its archive will hold it."""
    _RECORDED.of(context)[None] = target


def recorded(context: Context) -> FileTarget:
    return _RECORDED.of(context).get(None, FileTarget())


def target_in(context: Context) -> FileTarget:
    """The recorded one, or else the only one that its types were read for, as a header's are."""
    if (found := recorded(context)).is_named or not has_user_kinds(context):
        return found
    triples = [getattr(it, "__target__", None) for it in Snapshot(context).table]
    layouts = {DataLayout.for_target(it) for it in dict.fromkeys(triples) if it is not None}
    return FileTarget.of(*layouts) if len(layouts) == 1 else found


def _is_same(one: str, other: str) -> bool:
    with suppress(UnsupportedTypeError):
        return DataLayout.for_target(one) == DataLayout.for_target(other)
    return one == other


def _difference(one: DataLayout, other: DataLayout, context: Context) -> str | None:
    if one.is_big_endian != other.is_big_endian:
        return "their byte order"
    # The basic types are made elsewhere, since to add one to `context` would change its archive.
    basic = Context()
    probes = [basic.ptr, basic.i16, basic.i32, basic.i64, basic.f32, basic.f64, basic.literal([])]
    reached = postorder([*context.structs.values()], children_of)
    leaves = [it for it in reached if not isinstance(it, StructType | ArrayType)]
    for t in (*probes, *leaves):
        ours, theirs = _extent(t, one), _extent(t, other)
        if ours and theirs and ours != theirs:
            return f"the size or the alignment of {t:.80}"
    return None


def _extent(t: Type, layout: DataLayout) -> tuple[int, int] | None:
    found = measure(t, layout)
    return None if isinstance(found, Refusal) else (found.alloc, found.abi)
