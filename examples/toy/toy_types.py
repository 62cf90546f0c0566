"""The toy's types. All are typestore types, so two of them are equal only if they are one object.

They are the same on every target. Whatever depends on the target, a layout is asked for.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from toy.lexer import CompileError, Token
from typestore import c, data
from typestore.kinds import Identified, Parametric, memoized

MAX_COPIED_BYTES = 16_384
MAX_INSTANCE_NAME = 500

Fields = tuple[tuple[str, ts.Type], ...]


class Closure(Parametric, kind="toy.closure"):
    """`fn(params) -> result`. It is stored as the addresses of a function and an environment."""

    result: ts.Type
    params: tuple[ts.Type, ...]

    def lower(self) -> ts.Type:
        ptr = self.context.ptr
        return data.Struct(self.context, [("code", ptr), ("environment", ptr)])

    def __str__(self) -> str:
        returns = "" if self.result is self.context.void else f" -> {show(self.result)}"
        return f"fn({', '.join(map(show, self.params))}){returns}"


class Slice(Parametric, kind="toy.slice"):
    """`[]element`, a fat pointer: the address of the first element, and how many there are."""

    element: ts.Type

    def lower(self) -> ts.Type:
        ctx = self.context
        return data.Struct(ctx, [("items", data.Ref(ctx, self.element)), ("length", usize(ctx))])

    def __str__(self) -> str:
        return f"[]{show(self.element)}"


class TypeParameter(Parametric, kind="toy.parameter"):
    """The `T` in `struct List<T> { ... }`."""

    name: str

    def __str__(self) -> str:
        return self.name


class Template(Identified[tuple[tuple[str, Fields], ...]], kind="toy.template"):
    """An enum, or a generic struct or function. The body lists variants; a struct has one."""

    keyword: str
    name: str
    parameters: tuple[str, ...]

    @property
    def variables(self) -> tuple[ts.Type, ...]:
        return tuple([TypeParameter(self.context, it) for it in self.parameters])

    def __str__(self) -> str:
        return _with_arguments(self.name, self.parameters)


class Instance(Parametric, kind="toy.instance"):
    """A template with a type for each parameter, such as `Option<int>`."""

    template: Template
    args: tuple[ts.Type, ...]

    def lower(self) -> ts.Type | None:
        """typestore calls this once, when something first needs the instance's layout."""
        ctx, template, name = self.context, self.template, str(self)
        if template.body is None:
            return None
        if len(name) > MAX_INSTANCE_NAME:
            raise ts.UnsizedTypeError(
                f"its name has over {MAX_INSTANCE_NAME} characters; check that {template} does "
                "not hold itself with ever larger arguments"
            )
        mapping = dict(zip(template.variables, self.args, strict=True))
        variants = [
            (variant, [(field, ts.substitute(of, mapping)) for field, of in fields])
            for variant, fields in template.body
        ]
        if template.keyword == "enum":
            return data.Enum(ctx, variants)
        return define_struct(ctx, template.keyword, name, variants[0][1])

    def __str__(self) -> str:
        return _with_arguments(self.template.name, [show(it) for it in self.args])


def _with_arguments(name: str, arguments: Sequence[str]) -> str:
    return f"{name}<{', '.join(arguments)}>" if arguments else name


def parameters_in(pattern: ts.Type) -> list[TypeParameter]:
    """Unlike `walk`, `substitute` stays out of the templates' bodies, which have their own."""
    spelled: list[ts.Type] = []
    ts.substitute(pattern, spelled.append)
    return [it for it in spelled if isinstance(it, TypeParameter)]


def define_struct(
    ctx: ts.Context, keyword: str, name: str, fields: Sequence[tuple[str, ts.Type]]
) -> ts.StructType:
    names, types = [field for field, _ in fields], [of for _, of in fields]
    return ctx.define(name, types, packed=keyword == "packed", field_names=names)


def builtin_types(ctx: ts.Context) -> dict[str, ts.Type]:
    signed = {"int": ctx.i64, "i8": ctx.i8, "i16": ctx.i16, "i32": ctx.i32}
    unsigned = [data.Int(ctx, bits, signed=False) for bits in (8, 16, 32, 64, None)]
    others = {"float": ctx.f64, "f32": ctx.f32, "bool": ctx.i1}
    return {**signed, **others, **{str(it): it for it in unsigned}}


def usize(ctx: ts.Context) -> ts.Type:
    return data.Int(ctx, None, signed=False)


def pointer(to: ts.Type) -> c.Pointer:
    """`*T` is C's pointer. Unlike LLVM's typed one, it is written out without lowering `T`."""
    return c.Pointer(to.context, to)


def points_at(of: ts.Type | None) -> ts.Type | None:
    return of.pointee if isinstance(of, c.Pointer | data.Ref | ts.PointerType) else None


def signature(result: ts.Type, params: Sequence[ts.Type]) -> ts.FunctionType:
    """Every function takes an environment first, so that any function can be a closure."""
    ctx = result.context
    return ctx.function(result, [ctx.ptr, *params])


def closure_type(function: ts.FunctionType) -> Closure:
    return Closure(function.context, function.result, function.params[1:])


def category(of: ts.Type, layout: ts.Layout) -> str:
    """Such as "integer", "pointer" or "enum", for the toy's types and C's alike."""
    if isinstance(of, Closure | Slice):
        return "closure" if isinstance(of, Closure) else "slice"
    try:
        return layout.type_layout(of).category
    except (ts.UnsizedTypeError, ts.LimitError):
        return "unsized"


def is_number(of: ts.Type, layout: ts.Layout) -> bool:
    return category(of, layout) in ("integer", "float")


@memoized
def has_zero(of: ts.Type, layout: ts.Layout) -> bool:
    """A reference is never zero, and which variant an enum's zeros mean is up to the layout."""
    found = layout.type_layout(of)
    if found.category == "array" and found.element:
        return has_zero(found.element, layout)
    if found.category == "enum" or isinstance(of, data.Ref):
        return False
    return all(has_zero(it.type, layout) for it in found.members)


def size_of(of: ts.Type, layout: ts.Layout, place: Token) -> int:
    """Also the check for use by value. The library's message has the path to the cause."""
    try:
        return layout.alloc_size(of)
    except (ts.UnsizedTypeError, ts.LimitError) as error:
        raise CompileError(place, f"{show(of)} cannot be used by value: {error}") from None


def check_copyable(of: ts.Type, layout: ts.Layout, place: Token) -> None:
    """Each copy lies on the stack, which a very large one would overflow."""
    if size_of(of, layout, place) > MAX_COPIED_BYTES:
        raise CompileError(place, f"{show(of)} is too large to copy; use a pointer to it")


def show(of: ts.Type) -> str:
    """A type as the toy spells it."""
    match of:
        case c.Pointer() | data.Ref():
            return f"{'&' if isinstance(of, data.Ref) else '*'}{show(of.pointee)}"
        case c.Function():
            return f"extern {Closure(of.context, of.result, tuple(of.params))}"
        case _ if isinstance(of, c.CType):
            return f"C's {of}"
        case ts.StructType():
            return of.name or f"({', '.join(map(show, of.body))})"
        case ts.ArrayType():
            return f"[{of.count}]{show(of.element)}"
    ctx = of.context
    names = {ctx.i64: "int", ctx.f64: "float", ctx.f32: "f32", ctx.i1: "bool"}
    return {**names, ctx.ptr: "null", ctx.void: "nothing"}.get(of) or str(of)
