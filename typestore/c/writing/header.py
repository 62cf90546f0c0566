"""Writes the definitions of a header, in an order that compiles."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping

from typestore.c.data_models import model_of
from typestore.c.types import Array, Atomic, Function, Member, Pointer, Record, Scalar, declaration
from typestore.c.writing import definitions
from typestore.c.writing.bodies import Body
from typestore.c.writing.identifiers import Namespace, linked_as
from typestore.c.writing.outline import Outline
from typestore.c.writing.twins import Form, Twins
from typestore.description.naming import naming_of
from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import atomically
from typestore.errors import ContextMismatchError, UnsupportedTypeError
from typestore.layout.data_layout import DataLayout
from typestore.layout.scalars import wrapped
from typestore.support.arguments import as_name, require
from typestore.support.traversal import breadth_first, postorder_outside
from typestore.types.structs import StructType
from typestore.types.types import Type, VectorType

# A longer declarator gets a typedef, so the text cannot double at each level.
_LONGEST_DECLARATOR = 160
# These warn of what was asked for: a prototype that libc has with `const`, or where a member lies.
_QUIET = """\
#if defined __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wbuiltin-requires-header"
#pragma GCC diagnostic ignored "-Wgnu-variable-sized-type-not-at-end"
#pragma GCC diagnostic ignored "-Wincompatible-library-redeclaration"
#pragma GCC diagnostic ignored "-Wunaligned-access"
#elif defined __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif"""
_LOUD = "#if defined __clang__ || defined __GNUC__\n#pragma GCC diagnostic pop\n#endif"


def format_header(declarations: Mapping[str, Type], abi: DataLayout) -> str:
    """The text of a C11 header: a `typedef` for each type, and a prototype for each function type.

    >>> import typestore as ts
    >>> ctx, target = ts.Context(), ts.DataLayout.for_target("x86_64-linux-gnu")
    >>> "double half(double);" in format_header({"half": ctx.function(ctx.f64, [ctx.f64])}, target)
    True
    """
    require(declarations, Mapping, "the declarations")
    require(abi, DataLayout, "the target")
    triple = re.sub(r"[^A-Za-z0-9.-]", "_", model_of(abi).triple)
    named = {as_name(name): t for name, t in declarations.items()}
    text = ""
    for name, t in named.items():
        require(t, Type, f"the declaration {name[:80]!r}")
        if t.context is not next(iter(named.values())).context:
            raise ContextMismatchError(f"the declaration {name[:80]!r} is of another context")
    if named:
        text = atomically(t.context, _text, (named, abi))
    guard = f"TYPESTORE_{hashlib.sha256(text.encode()).hexdigest()[:16].upper()}_H"
    start = f"/* Written by typestore for {triple}. */\n#ifndef {guard}\n#define {guard}"
    return "\n\n".join(filter(None, [start, _QUIET, text, _LOUD, "#endif\n"]))


def _text(declarations: dict[str, Type], layout: DataLayout) -> str:
    twins = Twins(layout)
    try:
        text = _Header(declarations, twins).text()
        if not twins.needs_two_forms:
            return text
    except UnsupportedTypeError:
        if not twins.needs_two_forms:
            raise
    for_clang = _Header(declarations, Twins(layout, "clang")).text()
    for_gcc = _Header(declarations, Twins(layout, "gcc")).text()
    return "\n\n".join(["#ifdef __clang__", for_clang, "#else", for_gcc, "#endif"])


class _Header:
    """Each form is *spelled* as a C type of the twins' context. A record there is only a name."""

    def __init__(self, declarations: dict[str, Type], twins: Twins) -> None:
        self._declarations, self._twins = declarations, twins
        self._layout, self._model = twins.layout, model_of(twins.layout)
        self._scratch = self._twins.scratch
        self._outline = Outline(declarations, self._twins)
        self._names = self._wanted_names()
        self._tags = Namespace(self._names.values())
        self._ordinary = Namespace([*declarations, *self._enumerators()], self._predeclared())
        self._identifiers = {name: self._ordinary.own(name) for name in declarations}
        self._spelled: dict[Form, Type] = {}
        self._texts: dict[Type, str] = {}
        self._written: set[Form] = set()
        self._declared_early: dict[str, None] = {}
        self._blocks: list[str] = []

    def text(self) -> str:
        for name, t in self._declarations.items():
            self._write([*self._outline.signatures.get(t, ()), t])
            self._declare(name, t)
        self._write(breadth_first(self._declarations.values(), self._outline.parts))
        forward = "\n".join([f"{it};" for it in self._declared_early])
        return "\n\n".join(filter(None, [forward, *self._blocks]))

    def _wanted_names(self) -> dict[Form, str]:
        """For tags. A C type keeps its own, and any other goes by its declaration if it has one."""
        declared = {t: name for name, t in reversed(self._declarations.items())}

        def name_of(t: Type) -> str | None:
            if isinstance(t, StructType):
                return declared.get(t) or (t.name and re.sub(r"^(struct|union)\.", "", t.name))
            own = naming_of(t)
            is_a_name = own.name is not None and "{" not in own.name
            return own.name if own.keyword else declared.get(t, own.name if is_a_name else None)

        names: dict[Form, str] = {}
        for it in self._outline.forms:
            t = self._twins.passed_for[it] if isinstance(it, Body) else it
            is_enum = t in self._twins.made and self._twins.layouts[t].enumerators
            if (is_enum or self._outline.is_record(it)) and (name := name_of(t)):
                names[it] = f"{name}_passed" if isinstance(it, Body) else name
        return names

    def _enumerators(self) -> list[str]:
        return [name for it in self._twins.layouts.values() for name, _ in it.enumerators]

    def _predeclared(self) -> list[str]:
        """`main` is the program's own. For MSVC, clang declares `size_t` itself."""
        return ["main", *["size_t"] * (self._model.record_rules == "msvc")]

    def _write(self, roots: Iterable[Form]) -> None:
        for form in list(postorder_outside(self._written, roots, self._outline.needs)):
            self._written.add(form)
            if body := self._outline.body(form):
                self._define(form, body)
            elif isinstance(form, Type) and not self._outline.is_record(form):
                self._spelled[form] = self._spell(form)

    def _mention(self, form: Form) -> Type:
        body = self._outline.body(form)
        if form not in self._spelled:
            is_union = body.twin.union if body else naming_of(form).keyword == "union"  # type: ignore[arg-type]
            keyword = "union" if is_union else "struct"
            self._spelled[form] = self._named(f"{keyword} {self._tag(form, 'record')}")
        if self._outline.is_record(form) and not (body and form in self._written):
            self._declared_early[self._texts[self._spelled[form]]] = None
        return self._spelled[form]

    def _tag(self, form: Form, otherwise: str) -> str:
        name = self._names.get(form)
        return self._tags.new(otherwise) if name is None else self._tags.own(name)

    def _named(self, text: str) -> Type:
        made = Record(self._scratch, f"name{len(self._texts)}")
        self._texts[made] = text
        return made

    def _declaration(self, spelled: Type, name: str = "") -> str:
        return declaration(spelled, name, names=self._texts)

    def _typedef(self, spelled: Type, stem: str, attributes: str = "") -> Type:
        name = self._ordinary.new(stem)
        self._blocks.append(f"typedef {self._declaration(spelled, name)}{attributes};")
        return self._named(name)

    def _spell(self, t: Type) -> Type:
        scratch, naming = self._scratch, naming_of(t)
        parts = [self._mention(it) for it in self._outline.parts(t)]
        if naming.signature:
            return Function(scratch, parts[0], parts[1:], naming.is_variadic)
        if naming.is_void:
            return Scalar(scratch, "void")
        twin = self._twins.made[t]
        if not parts:
            found = self._twins.layouts[t]
            return self._enum(t, found) if found.enumerators else twin
        if isinstance(twin, VectorType):
            element = self._twins.made[self._outline.parts(t)[0]]  # type: ignore[index]
            size = f" __attribute__((vector_size({self._layout.store_size(twin)})))"
            return self._typedef(element, f"{element} x{twin.count}", size)
        if isinstance(twin, Array):
            made: Type = Array(scratch, parts[0], twin.count)
            if twin.count is None:
                return made
        else:
            made = (Atomic if isinstance(twin, Atomic) else Pointer)(scratch, parts[0])
        is_short = len(self._declaration(made)) <= _LONGEST_DECLARATOR
        return made if is_short else self._typedef(made, type(made).__name__.lower())

    def _enum(self, t: Type, found: TypeLayout) -> Type:
        tag, integer = self._tag(t, "enumeration"), str(self._twins.made[t])
        values = [(self._ordinary.own(name), value) for name, value in found.enumerators]
        if definitions.is_plain_enum(values, found.size, found.is_signed, self._model):
            name, lines = f"enum {tag}", definitions.plain_enum(tag, values)
        else:
            name = self._ordinary.new(f"{tag}_t")
            lines = definitions.fixed_enum(tag, name, values, integer, self._model)
        self._blocks.append("\n".join([*lines, definitions.check(f"sizeof({name})", found.size)]))
        return self._named(name)

    def _declare(self, name: str, t: Type) -> None:
        identifier = self._identifiers[name]
        text = self._declaration(self._mention(t), identifier)
        if t in self._outline.signatures:
            prefix = "_" if name and self._layout._specification.symbols_have_underscore else ""
            self._blocks.append(
                f"{text};" if identifier == name else linked_as(text, prefix + name)
            )
            return
        lines, twin = [f"typedef {text};"], self._twins.made.get(t)
        is_flexible = isinstance(twin, Array) and twin.count is None
        if twin is not None and not self._outline.is_record(t) and not is_flexible:
            lines.append(definitions.check(f"sizeof({identifier})", self._twins.layouts[t].size))
        self._blocks.append("\n".join(lines))

    def _define(self, form: Form, body: Body) -> None:
        name, found = self._texts[self._mention(form)], self._layout.type_layout(body.twin)
        definition = definitions.Definition(body, name, self._member)
        lines = [
            *definition.lines,
            definitions.check(f"sizeof({name})", found.size),
            definitions.check(f"__alignof__({name})", found.align),
            *definition.offset_checks,
        ]
        if body in self._twins.passed_otherwise:
            lines.insert(0, "/* By value, C does not pass this as lower_call does. */")
        if isinstance(form, Type):
            lines += self._tag_values(self._twins.layouts[form], name.split()[1])
        self._blocks.append("\n".join(lines))

    def _member(self, t: Type | None, twin: Member, name: str) -> str:
        if t is None:
            return self._declaration(twin.type, name)
        spelled = self._spelled[t]
        if isinstance(twin.type, Array) and isinstance(spelled, Array):
            spelled = Array(self._scratch, spelled.element, twin.type.count)
        elif twin.bits is not None:
            found = self._twins.layouts[t]
            needed = [max(it, ~it).bit_length() + found.is_signed for _, it in found.enumerators]
            if max(needed, default=0) > twin.bits:  # gcc would warn of such an enum.
                spelled = twin.type
        return self._declaration(spelled, name)

    def _tag_values(self, found: TypeLayout, prefix: str) -> list[str]:
        if found.tag is None:
            return []
        tag, values = self._twins.layouts[found.tag.type], []
        for it in found.variants:
            if it.tag_value is not None and it.is_inhabited:
                value = wrapped(it.tag_value, 8 * tag.size, tag.is_signed)
                values.append((self._ordinary.new(f"{prefix}_{it.name}"), value))
        return definitions.constants(values, str(self._twins.made[found.tag.type]), self._model)
