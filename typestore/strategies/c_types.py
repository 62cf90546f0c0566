"""Hypothesis strategies for C's records and functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import TypeVar

from hypothesis import strategies as st

from typestore.c import Array, Atomic, Enum, Function, Member, Pointer, Record, Scalar
from typestore.c.data_models import DataModel, model_of
from typestore.c.scalars import INTEGER_SIZES, NAMES, OPTIONAL_FLOATS
from typestore.c.types import layout_in_c
from typestore.graph.walking import walk
from typestore.kinds import Cache
from typestore.layout.data_layout import DataLayout
from typestore.strategies.options import as_list
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.types import Type

T = TypeVar("T")

_DEFAULT_FEATURES = (
    *("pointer", "array", "nested", "union", "bit-field", "anonymous"),
    *("packed", "aligned", "pack", "flexible", "empty", "variadic"),
)
FEATURES = (*_DEFAULT_FEATURES, "enum", "vector", "atomic")
SCALARS = NAMES[1:]
_DEFAULT_SCALARS = [it for it in SCALARS if it not in OPTIONAL_FLOATS]
# Small mixes of integers and floats are what calling conventions differ on.
_USUAL_SCALARS = ("int", "float", "double", "char", "float", "long") * 4
_MSVC, _LINUX = map(DataLayout.for_target, ("x86_64-windows-msvc", "x86_64-linux-gnu"))
_DEPTH = 2
# The percent chance of one more member or parameter, by how many there are already.
_MORE_MEMBERS = (94, 70, 50, 50, 50, 50)
_MORE_PARAMETERS = (90, 85, 80, 75, 75, *[88] * 11)
_RECORD_NUMBERS: Cache[None, Iterator[int]] = Cache()


def c_records(
    ctx: Context | None = None,
    *,
    scalars: Iterable[str] | None = None,
    features: Iterable[str] | None = None,
    abi: DataLayout | None = None,
) -> st.SearchStrategy[Record]:
    """Complete structs and unions, named `R0`, `R1` and so on.

    `scalars` are the names of the scalar types to use. `features` are some of "pointer", "array",
    "nested", "union", "bit-field", "anonymous", "packed", "aligned", "pack", "flexible", "empty"
    and "variadic", which are the default, and "enum", "vector" and "atomic". The default scalars
    are all but `_Float16`, `__bf16` and `__float128`. With `abi`, an `Abi` or a `DataLayout`, the
    types are valid on that target. Without it, they are valid on those that have their scalars and
    an `int` of 32 bits.

    >>> from hypothesis import find
    >>> find(c_records(scalars=["float"], features=[]), lambda it: True).members[0].type.name
    'float'
    """
    return _drawn(ctx, scalars, features, abi, _Maker.record)


def c_functions(
    ctx: Context | None = None,
    *,
    scalars: Iterable[str] | None = None,
    features: Iterable[str] | None = None,
    abi: DataLayout | None = None,
) -> st.SearchStrategy[Function]:
    """Prototypes over such records, some with enough parameters to use up the registers.

    >>> from hypothesis import find
    >>> [it.name for it in find(c_functions(), lambda it: it.variadic).params]
    ['int']
    """
    return _drawn(ctx, scalars, features, abi, _Maker.function)


def _drawn(
    context: Context | None,
    scalars: Iterable[str] | None,
    features: Iterable[str] | None,
    abi: DataLayout | None,
    make: Callable[[_Maker], T],
) -> st.SearchStrategy[T]:
    if context is not None:
        require(context, Context, "the context")
    names = _some_of(SCALARS, _DEFAULT_SCALARS if scalars is None else scalars, "scalars")
    allowed = _some_of(FEATURES, _DEFAULT_FEATURES if features is None else features, "features")
    if abi is not None:
        require(abi, DataLayout, "the target")
    model = None if abi is None else model_of(abi)
    names = [it for it in names if model is None or model.has_scalar(it)]
    if not names:
        raise ValueError("scalars must name a type that the target has")

    @st.composite
    def c_types(draw: st.DrawFn) -> T:
        return make(_Maker(draw, context or Context(), names, allowed, model))

    return c_types()


def _some_of(known: Sequence[str], given: Iterable[str], what: str) -> Sequence[str]:
    names = as_list(given, what)
    for name in names:
        require(name, str, f"each of {what}")
        if name not in known:
            raise ValueError(f"{what} cannot hold {name!r:.80}; use some of: {', '.join(known)}")
    return names


@st.composite
def _one_more(draw: st.DrawFn, percent: int, make: Callable[[], T]) -> T | None:
    """An element of a list is a strategy of its own, so that the shrinker can delete it whole."""
    return make() if draw(st.integers(0, 99)) >= 100 - percent else None


class _Maker:
    """Makes the types of one example. Drawing 0 is always the simplest choice, so they shrink."""

    def __init__(
        self,
        draw: st.DrawFn,
        context: Context,
        scalars: Sequence[str],
        features: Collection[str],
        model: DataModel | None,
    ) -> None:
        self._model = model
        self._draw = draw
        self._context = context
        self._scalars = [*[name for name in _USUAL_SCALARS if name in scalars], *scalars]
        self._integers = [name for name in self._scalars if name in INTEGER_SIZES]
        self._features = features
        self._records: list[Record] = []
        self._member_numbers = count()

    def function(self) -> Function:
        params = self._some(self._value, _MORE_PARAMETERS)
        result = self._draw(_one_more(85, self._value))
        result = Scalar(self._context, "void") if result is None else result
        return Function(self._context, result, params, self._has("variadic", 5) and bool(params))

    def record(self, depth: int = _DEPTH) -> Record:
        record = self._declared(self._has("union", 6))
        has_bit_fields = self._has("bit-field", 4) and bool(self._integers)
        chances = _MORE_MEMBERS if "empty" in self._features else (100, *_MORE_MEMBERS[1:])
        members = self._some(lambda: self._member(record, depth, has_bit_fields), chances)
        if self._has("flexible", 24) and members and not record.union:
            members.append(Member(self._name(), Array(self._context, self._leaf(), None)))
        record.define(
            members,
            packed=self._has("packed", 10),
            align=self._alignment(12),
            pack=self._choose([1, 2, 4, 8, 16]) if self._has("pack", 10) else None,
        )
        self._records.append(record)
        return record

    def _some(self, make: Callable[[], T], chances: Sequence[int]) -> list[T]:
        made = []
        for percent in chances:
            if (item := self._draw(_one_more(percent, make))) is None:
                break
            made.append(item)
        return made

    def _value(self) -> Type:
        form = self._below(5)
        if form < 2:
            return self._leaf()
        return self._choose(self._records) if form == 4 and self._records else self.record()

    def _declared(self, union: bool) -> Record:
        records = (Record(self._context, f"R{number}", union) for number in self._numbers())
        return next(record for record in records if record.body is None)

    def _member(self, owner: Record, depth: int, has_bit_fields: bool) -> Member:
        if has_bit_fields and self._below(4):
            return self._bit_field()
        if depth and self._has("anonymous", 16):
            return Member(None, self.record(depth - 1))
        t = self._leaf(owner)
        if depth and self._has("nested", 5):
            is_reused = self._records and self._below(3) == 2
            t = self._choose(self._records) if is_reused else self.record(depth - 1)
            t = Atomic(self._context, t) if self._has("atomic", 8) else t
        while self._has("array", 6) and self._can_repeat(t):
            length = 0 if self._has("empty", 10) else self._choose([1, 2, 2, 3, 4, 9])
            t = Array(self._context, t, length)
        return Member(self._name(), t, align=self._alignment(16))

    def _bit_field(self) -> Member:
        name = self._choose(self._integers)
        t: Type = self._enum(name) if self._has("enum", 8) else Scalar(self._context, name)
        widest = self._bits_of(name)
        usual = [bits for bits in (1, 3, 7, 8, 16, 24, widest) if bits <= widest]
        bits = 1 + self._below(widest) if self._below(2) else self._choose(usual)
        label = self._name() if self._below(5) < 4 else None
        bits = 0 if label is None and self._below(2) else bits
        return Member(label, t, bits=bits, align=self._alignment(16))

    def _leaf(self, owner: Record | None = None) -> Type:
        if self._has("pointer", 8):
            pointee = owner if owner and self._below(2) else Scalar(self._context, "void")
            return Pointer(self._context, pointee)
        name = self._choose(self._scalars)
        t: Type = Scalar(self._context, name)
        if name in INTEGER_SIZES and self._has("enum", 8):
            t = self._enum(name)
        elif self._has("vector", 5):
            t = self._vector()
        return Atomic(self._context, t) if self._has("atomic", 10) else t

    def _enum(self, integer: str) -> Enum:
        name = f"E{next(self._numbers())}"
        highest = 2 ** max(min(self._bits_of(integer), 32) - 1, 1) - 1
        values = [0, *[highest] * self._below(2)]
        enumerators = [(f"{name}_{position}", it) for position, it in enumerate(values)]
        return Enum(self._context, name, enumerators, Scalar(self._context, integer))

    def _vector(self) -> Type:
        ctx = self._context
        elements = [
            (ctx.f32, 4),
            (ctx.i32, 4),
            (ctx.i8, 1),
            (ctx.i16, 2),
            (ctx.i64, 8),
            (ctx.f64, 8),
        ]
        if self._model is not None and self._model.double != "double":
            del elements[-2:]
        element, size = self._choose(elements)
        return ctx.vector(element, max(self._choose([16, 8, 16, 8, 32, 4, 64, 2]) // size, 1))

    def _bits_of(self, integer: str) -> int:
        """Those that it has wherever `int` has 32, or fewer if the target has fewer."""
        usual = {**INTEGER_SIZES, "long": 4, "unsigned long": 4}[integer]
        if self._model is not None:
            usual = min(usual, self._model.layout.alloc_size(Scalar(self._context, integer)))
        return 1 if integer == "_Bool" else 8 * usual

    def _can_repeat(self, t: Type) -> bool:
        """MSVC gives an empty record 4 bytes, and has no array of one that is aligned to more."""
        if any(isinstance(it, Scalar) and it.name == "__float128" for it in walk(t)):
            found = layout_in_c(t, _LINUX)  # MSVC lacks that type.
        else:
            found = layout_in_c(t, _MSVC)
        return found.size % found.align == 0 and found.size <= 256

    def _numbers(self) -> Iterator[int]:
        return _RECORD_NUMBERS.of(self._context).setdefault(None, count())

    def _alignment(self, odds: int) -> int | None:
        return self._choose([8, 16, 4, 2, 1, 32]) if self._has("aligned", odds) else None

    def _name(self) -> str:
        return f"m{next(self._member_numbers)}"

    def _has(self, feature: str, odds: int) -> bool:
        return feature in self._features and self._below(odds) == odds - 1

    def _below(self, limit: int) -> int:
        return self._draw(st.integers(0, limit - 1))

    def _choose(self, options: Sequence[T]) -> T:
        return options[self._below(len(options))]
