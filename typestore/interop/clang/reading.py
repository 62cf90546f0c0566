"""Converts clang's types, in a context of its own, and checks each against clang's measures."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from typestore import c, data
from typestore.c.basic_types import innermost
from typestore.c.scalars import OPTIONAL_FLOATS
from typestore.c.types import is_void, layout_in_c
from typestore.errors import TypeStoreError
from typestore.graph.walking import walk
from typestore.interop.clang.attributes import AttributeReader, Inexpressible, is_transparent
from typestore.interop.clang.constants import builtins_among, builtins_without_address
from typestore.interop.clang.fitting import Field, Fitter, Measures
from typestore.interop.clang.libclang import (
    ENUMERATOR,
    OTHER_ATTRIBUTE,
    PARAMETER,
    ClangType,
    Cursor,
    calls,
    children,
    has_symbol,
    identity_of,
    kind_of,
    name_of,
    printed,
    text_of,
)
from typestore.interop.clang.listing import Listing, is_union
from typestore.interop.clang.source import Source
from typestore.interop.clang.storage_order import records_in_other_order
from typestore.layout.scalars import wrapped
from typestore.support.traversal import postorder_outside
from typestore.types.context import Context
from typestore.types.types import Type

# libclang's numbers for the kinds of types. Plain `char` is 4 without a sign, and 13 with one.
_SCALARS = {
    2: "void",
    3: "_Bool",
    4: "unsigned char",
    5: "unsigned char",
    8: "unsigned short",
    9: "unsigned int",
    10: "unsigned long",
    11: "unsigned long long",
    12: "unsigned __int128",
    13: "signed char",
    14: "signed char",
    16: "short",
    17: "int",
    18: "long",
    19: "long long",
    20: "__int128",
    21: "float",
    22: "double",
    23: "long double",
}
_FLOATS = (21, 22, 23)
_UNSIGNED_PLAIN_CHAR, _SIGNED_PLAIN_CHAR = 4, 13
_COMPLEX, _POINTER, _RECORD, _ENUM, _NO_PROTOTYPE, _PROTOTYPE = 100, 101, 105, 106, 110, 111
_ARRAY, _OPEN_ARRAY, _ATOMIC = 112, 114, 177
_VECTORS = (113, 176)
_FEATURES = {
    _NO_PROTOTYPE: "a function with no prototype; for no parameters, write `(void)`",
    115: "an array of variable length",
}
_C_CONVENTION = 1
_QUALIFIERS = re.compile(r"\b(const|volatile) ")

# For each offset, libclang walks by recursion through all the members of all the nested records.
_MOST_UNFOLDED, _MOST_STEPS, _DEEPEST = 1_000_000, 400_000_000, 2_000


class Reader:
    """A record is only declared when it is met, and gets its body from `settle`."""

    def __init__(self, source: Source, listing: Listing) -> None:
        self._source, self._listing, self._abi = source, listing, source.abi
        self._context = Context()
        self._attributes = AttributeReader(source)
        self._fitter = Fitter(source)
        # By the address of clang's canonical type. A str is the reason why there is no such type.
        self._types: dict[int, Type | str] = {}
        self._definitions: dict[c.Record, Cursor] = {}
        self._refused: dict[c.Record, str] = {}
        # For each record, its members with those of nested records, and the depth of those.
        self._nesting: dict[Type, tuple[int, int]] = {}

    def named_type(self, name: str) -> Type:
        if name in self._listing.ambiguous:
            raise Inexpressible("it is defined twice, once in a parameter list")
        written = self._listing.types[name].type
        t = self._usable(written)
        if isinstance(t, c.Function) or written.get_size() < 0 or is_void(t):
            return t
        self._require_measures(t, written)
        return t

    def function(self, name: str) -> Type:
        cursor = self._listing.functions[name]
        if not has_symbol(cursor):
            kind = "static inline" if calls.Cursor_isFunctionInlined(cursor) else "static"
            raise Inexpressible(f"it is {kind}, so no library has a symbol for it")
        if name.startswith("_") and name in self._builtins and name in self._only_called:
            raise Inexpressible("it is a builtin of clang's, so no library has a symbol for it")
        function = self._usable(cursor.type)
        if any(it[0] == OTHER_ATTRIBUTE for it in children(cursor, [PARAMETER])):
            text = printed(cursor)
            if re.search(r"(\(\(|::)pass_(dynamic_)?object_size\(", text):
                raise Inexpressible("`pass_object_size` gives it a hidden parameter")
            if re.search(r"(\(\(|::)overloadable\b", text):
                raise Inexpressible("it is `overloadable`, so its name may stand for several")
            is_for_a_processor = re.search(r"(\(\(|::)(target(_clones)?|cpu_\w+)\(", text)
            if is_for_a_processor and any(isinstance(it, data.Vector) for it in walk(function)):
                raise Inexpressible("its `target` attribute may change how a vector is passed")
        return function

    def variable(self, name: str) -> Type:
        cursor = self._listing.variables[name]
        if not has_symbol(cursor):
            advice = "; look for it in `constants`" * cursor.type.is_const_qualified()
            raise Inexpressible(f"it is static, so no library has a symbol for it{advice}")
        if calls.getCursorTLSKind(cursor):
            raise Inexpressible("it is thread-local, so its symbol is not its address")
        return self._usable(cursor.type)

    def symbol(self, cursor: Cursor) -> str:
        symbol = text_of(calls.Cursor_getMangling(cursor))
        if not self._abi._specification.symbols_have_underscore:
            return symbol
        # LLVM and dlsym add the underscore themselves. After `\1`, LLVM adds nothing.
        return symbol[1:] if symbol.startswith("_") else f"\1{symbol}"

    def record_named(self, identity: int) -> Type | None:
        """The record of the listing with this identity. It may have no body yet."""
        t = self._convert(self._listing.declarations[identity][0].type)
        return None if isinstance(t, str) else t

    def extent_of_skipped(self, record: c.Record) -> tuple[int, int] | None:
        """clang's size and alignment, if the record has a definition that `settle` refused."""
        if record not in self._refused:
            return None
        written = self._definitions[record].type
        return written.get_size(), written.get_align()

    def settle(self, record: c.Record) -> None:
        """Defines it, after what it holds by value. One that is refused stays incomplete."""
        fields: dict[c.Record, list[Cursor]] = {}

        def held(outer: c.Record) -> list[c.Record]:
            if outer.body is not None or outer in self._refused or outer not in self._definitions:
                return []
            fields[outer] = list(self._definitions[outer].type.get_fields())
            types = [self._convert(it.type) for it in fields[outer]]
            inner = [innermost(it) for it in types if not isinstance(it, str)]
            return [it for it in inner if isinstance(it, c.Record)]

        for it in postorder_outside((), [record], held):
            if it in fields:
                try:
                    self._define(it, fields[it])
                except Inexpressible as reason:
                    self._refused[it] = str(reason)

    @cached_property
    def _builtins(self) -> set[str]:
        return builtins_among(self._source, [it for it in self._listing.functions if it[0] == "_"])

    @cached_property
    def _only_called(self) -> set[str]:
        return builtins_without_address(self._source, self._builtins)

    @cached_property
    def _in_other_order(self) -> set[str]:
        is_clang = getattr(self._abi, "compiler", None) == "clang"
        return set() if is_clang else records_in_other_order(self._source)

    def _define(self, record: c.Record, cursors: Sequence[Cursor]) -> None:
        definition = self._definitions[record]
        own = self._attributes.of(self._listing.declarations.get(identity_of(definition), []))
        if record.name in self._in_other_order:
            raise Inexpressible("`scalar_storage_order` gives its members the other byte order")
        own = own._replace(may_have_pack=own.may_have_pack or self._source.packs_everything)
        fields = [self._field(it) for it in cursors]
        inner = [self._nesting.get(it.member.type, (0, 0)) for it in fields]
        unfolded = sum(1 + members for members, _ in inner)
        depth = 1 + max([depth for _, depth in inner], default=0)
        if unfolded > _MOST_UNFOLDED or unfolded * len(fields) > _MOST_STEPS or depth > _DEEPEST:
            raise Inexpressible("it has too many members or levels for libclang to give offsets")
        offsets = tuple([it.get_field_offsetof() for it in cursors])
        clangs = Measures(definition.type.get_size(), definition.type.get_align(), offsets)
        self._nesting[record] = unfolded, depth
        self._fitter.define(record, own, fields, clangs)

    def _field(self, cursor: Cursor) -> Field:
        # libclang spells an anonymous member as `s::(anonymous union at ...)`.
        name = None if "(" in name_of(cursor) else name_of(cursor) or None
        place = f"member {name!r}" if name else "an unnamed member"
        t = self._convert(cursor.type)
        if isinstance(t, str):
            raise Inexpressible(f"{place} has {t}")
        self._require_body(t, f"{place} holds")
        own = self._attributes.of([cursor])
        bits = cursor.get_bitfield_width() if cursor.is_bitfield() else None
        member = c.Member(name, t, bits=bits, align=own.align)
        return Field(member, own.packed, cursor.type.get_align())

    def _usable(self, written: ClangType) -> Type:
        """The type, with a body for each record that it is, holds or passes by value."""
        t = self._convert(written)
        if isinstance(t, str):
            raise Inexpressible(f"it has {t}")
        for part in [t.result, *t.params] if isinstance(t, c.Function) else [t]:
            if isinstance(record := innermost(part), c.Record):
                self.settle(record)
        if isinstance(t, c.Function):
            self._require_body(t.result, "it returns")
            for param in t.params:
                self._require_body(param, "it takes")
        elif not isinstance(t, c.Record):
            self._require_body(t, "it holds")
        elif t in self._refused:
            raise Inexpressible(self._refused[t])
        return t

    def _require_body(self, t: Type, verb: str) -> None:
        record = innermost(t)
        if isinstance(record, c.Record) and record.body is None:
            reason = self._refused.get(record, "it is incomplete")
            # Only the first cause is kept, or the text would grow with each level.
            raise Inexpressible(f"{verb} {record:.200} by value: {reason.split(' by value: ')[-1]}")

    def _require_measures(self, t: Type, written: ClangType) -> None:
        clangs = written.get_size(), written.get_align()
        try:
            found = layout_in_c(t, self._abi)
        except TypeStoreError as error:
            raise Inexpressible(str(error)) from None
        if (ours := (found.size, found.align)) != clangs:
            raise Inexpressible(
                f"clang gives it size {clangs[0]} and alignment {clangs[1]}, "
                f"but `{t:.200}` has {ours[0]} and {ours[1]}"
            )

    def _convert(self, written: ClangType) -> Type | str:
        root = written.get_canonical()
        met, links = {root.data[0]: root}, {}

        def parts(address: int) -> list[int]:
            found = self._parts_of(met[address])
            met.update({it.data[0]: it for it in found})
            links[address] = [it.data[0] for it in found]
            return links[address]

        for address in postorder_outside(self._types, [root.data[0]], parts):
            t, inner = met[address], links[address]
            try:
                self._types[address] = self._make(t, [self._types[it] for it in inner])
            except (Inexpressible, TypeStoreError) as reason:
                self._types[address] = str(reason)
        return self._types[root.data[0]]

    def _make(self, t: ClangType, given: list[Type | str]) -> Type:
        context, kind = self._context, kind_of(t)
        if calls.getAddressSpace(t):
            raise Inexpressible("a type in another address space")
        if kind == _POINTER and kind_of(t.get_pointee()) == _NO_PROTOTYPE:
            given = [c.Scalar(context, "void")]
        parts = [it for it in given if not isinstance(it, str)]
        if len(parts) < len(given):
            raise Inexpressible(next(it for it in given if isinstance(it, str)))
        if kind == _POINTER:
            return c.Pointer(context, parts[0])
        if kind in (_ARRAY, _OPEN_ARRAY):
            return self._array(t, parts[0])
        if kind == _PROTOTYPE:
            return self._function(t, parts)
        if kind == _RECORD:
            return self._declare(t.get_declaration())
        if kind == _ENUM and parts and isinstance(parts[0], c.Scalar):
            return self._enum(t.get_declaration(), parts[0])
        if kind == _ATOMIC:
            return c.Atomic(context, parts[0])
        if kind in _VECTORS:
            return self._vector(t, parts[0])
        return self._scalar(t)

    def _parts_of(self, t: ClangType) -> list[ClangType]:
        kind = kind_of(t)
        if kind == _POINTER:
            parts = [t.get_pointee()]
        elif kind in (_ARRAY, _OPEN_ARRAY, *_VECTORS):
            parts = [t.element_type]
        elif kind == _ATOMIC:
            parts = [calls.Type_getValueType(t)]
            parts[0]._tu = t._tu
        elif kind == _PROTOTYPE:
            parts = [t.get_result(), *map(self._as_passed, t.argument_types())]
        elif kind == _ENUM and t.get_size() > 0:
            parts = [t.get_declaration().enum_type]
        else:
            parts = []
        return [it.get_canonical() for it in parts]

    def _as_passed(self, param: ClangType) -> ClangType:
        """A `transparent_union` stands for its first member, except to clang on x64 Windows."""
        parts = self._source.parts
        is_ignored = parts.architecture == "x86_64" and parts.system in ("windows", "uefi")
        return param if is_ignored else self._first_if_transparent(param) or param

    def _first_if_transparent(self, t: ClangType) -> ClangType | None:
        if kind_of(t) != _RECORD:
            return None
        declarations = self._listing.declarations.get(identity_of(t.get_declaration()), [])
        return next(t.get_fields()).type.get_canonical() if is_transparent(declarations) else None

    def _enum(self, cursor: Cursor, integer: c.Scalar) -> Type:
        found = layout_in_c(integer, self._abi)
        if found.size > 8:
            raise Inexpressible("an enum of 128 bits, whose values libclang does not give")
        bits = 1 if found.category == "boolean" else 8 * found.size
        enumerators = [
            (name_of(it), wrapped(calls.getEnumConstantDeclValue(it), bits, found.is_signed))
            for kind, it, _ in children(cursor.get_definition() or cursor)
            if kind == ENUMERATOR
        ]
        name = self._listing.names.get(identity_of(cursor), "typeof.unused")
        return c.Enum(self._context, name, enumerators, integer, self._source.target)

    def _vector(self, t: ClangType, element: Type) -> Type:
        count = t.element_count
        if count.bit_count() != 1 or layout_in_c(element, self._abi).category == "boolean":
            raise Inexpressible("a vector of `_Bool`, or with a count that is no power of two")
        made = data.Vector(self._context, element, count)
        if layout_in_c(made, self._abi).size != t.get_size():
            raise Inexpressible(f"`{t.spelling}`, which typestore.c lacks")
        return made

    def _array(self, t: ClangType, element: Type) -> Type:
        return c.Array(self._context, element, t.get_array_size() if kind_of(t) == _ARRAY else None)

    def _function(self, t: ClangType, parts: list[Type]) -> Type:
        # Only i686 has `regparm`, and only the spelling shows it.
        has_regparm = self._source.parts.architecture == "x86" and "((regparm" in t.spelling
        if has_regparm or calls.getFunctionTypeCallingConv(t) != _C_CONVENTION:
            raise Inexpressible("a calling convention other than C's")
        firsts = filter(None, map(self._first_if_transparent, t.argument_types()))
        if any(kind_of(it) in (_ARRAY, _RECORD) for it in firsts):
            raise Inexpressible("a `transparent_union` that starts with an array or a record")
        is_riscv = self._source.parts.architecture.startswith("riscv")
        if is_riscv and self._first_if_transparent(t.get_result()):
            raise Inexpressible(
                "a `transparent_union` as its result, which clang returns unwrapped"
            )
        return c.Function(self._context, parts[0], parts[1:], t.is_function_variadic())

    def _scalar(self, t: ClangType) -> Type:
        kind, name = kind_of(t), _SCALARS.get(kind_of(t))
        if kind == _COMPLEX and kind_of(t.element_type) in _FLOATS:
            name = f"{_SCALARS[kind_of(t.element_type)]} _Complex"
        if kind in (_UNSIGNED_PLAIN_CHAR, _SIGNED_PLAIN_CHAR):
            is_signed = self._source.model.char_is_signed
            name = "char" if is_signed == (kind == _SIGNED_PLAIN_CHAR) else name
        if name is None and (spelled := _QUALIFIERS.sub("", t.spelling)) in OPTIONAL_FLOATS:
            name = spelled  # Some versions of libclang have no number for these.
        if name is None:
            raise Inexpressible(_FEATURES.get(kind) or f"`{t.spelling}`, which typestore.c lacks")
        made = c.Scalar(self._context, name)
        if name != "void":
            try:
                self._require_measures(made, t)
            except Inexpressible as reason:
                raise Inexpressible(f"`{name}`, and {reason}") from None
        return made

    def _declare(self, cursor: Cursor) -> Type:
        name, definition = self._listing.names.get(identity_of(cursor)), cursor.get_definition()
        # A tag that is not listed is one of clang's own, such as `__va_list_tag`, or is local.
        if name is None and definition is not None and cursor.location.file is not None:
            raise Inexpressible("a record that is defined in a parameter list or an expression")
        if name is None:
            name = name_of(cursor)
            # `void f(struct T *)` does not mean the record of `typedef struct {...} T`.
            name = f"tag.{name}" if name in self._listing.named_by_typedef else name
        record = c.Record(self._context, name, is_union(cursor))
        if f"{record}" in self._listing.ambiguous:
            raise Inexpressible(f"{record}, which is defined twice, once in a parameter list")
        if definition is not None:
            self._definitions[record] = definition
        elif (listed := self._listing.types.get(f"{record}")) and listed.get_definition():
            self._definitions[record] = listed.get_definition()
        return record
