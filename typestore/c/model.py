"""A target's data model: the sizes of C's scalars, and which rules of record layout it follows."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator
from functools import lru_cache, wraps
from typing import Any, ClassVar, TypeVar

import typestore as ts
from typestore.c import scalars
from typestore.kinds import Cache

_MODELS: list[type[DataModel]] = []


class DataModel:
    """A subclass describes a target. An instance serves one context."""

    triple: ClassVar[str]
    spellings: ClassVar[str]
    """A pattern for the triples that name this target."""
    pointer_size: ClassVar[int] = 8
    long_size: ClassVar[int] = 8
    long_double: ClassVar[str] = "fp128"
    char_is_signed: ClassVar[bool] = True
    has_msvc_layout: ClassVar[bool] = False
    unnamed_bit_fields_align: ClassVar[bool] = False
    has_fast_unaligned_access: ClassVar[bool] = True

    def __init__(self, context: ts.Context, layout: ts.DataLayout) -> None:
        self.context = context
        self.layout = layout

    def __init_subclass__(cls) -> None:
        if "triple" in vars(cls):
            _MODELS.append(cls)

    @classmethod
    def lower_scalar(cls, context: ts.Context, name: str) -> ts.Type:
        if name in scalars.COMPLEX_PARTS:
            return context.literal([cls.lower_scalar(context, scalars.COMPLEX_PARTS[name])] * 2)
        if name in ("long", "unsigned long"):
            return context.integer(8 * cls.long_size)
        if name in scalars.INTEGER_SIZES:
            return context.integer(8 * scalars.INTEGER_SIZES[name])
        others = {
            "void": context.void,
            "float": context.f32,
            "double": context.f64,
            "x86_fp80": context.f80,
            "fp128": context.f128,
        }
        return others[cls.long_double if name == "long double" else name]

    def is_signed(self, integer: ts.Type) -> bool:
        return self.layout.type_layout(integer).is_signed


@lru_cache(maxsize=256)
def model_named(triple: str) -> type[DataModel] | None:
    return next((it for it in _MODELS if re.fullmatch(it.spellings, triple, re.ASCII)), None)


def model_of(layout: ts.Layout) -> type[DataModel]:
    """The rules for C's types under a layout, which must have been made from a triple."""
    if layout.triple is None:
        raise ts.UnsizedTypeError(
            "a C type depends on the target; measure it with DataLayout.for_target(triple), or "
            "use `abi.lower(t)` in its place"
        )
    model = model_named(layout.triple)
    if model is None:
        raise ts.UnsizedTypeError(
            f"the C ABI of {layout.triple[:80]!a} is not known; use one of these: "
            + ", ".join([it.triple for it in _MODELS])
        )
    return model


Question = TypeVar("Question")
Answer = TypeVar("Answer")
Steps = Generator[Question, Answer, Answer]


def recursive(
    rule: Callable[[DataModel, Question], Steps[Question, Answer]],
) -> Callable[[DataModel, Question], Answer]:
    """Runs a function that calls itself by `answer = yield question`.

    Each question is answered once, so shared parts cost nothing, and depth uses no Python stack.
    """
    caches: dict[type, Cache[Question, Answer]] = {}

    @wraps(rule)
    def run(model: DataModel, question: Question) -> Answer:
        cache = caches.get(type(model)) or caches.setdefault(type(model), Cache())
        known = cache.of(model.context)
        if question in known:
            return known[question]
        stack, asked = [(question, rule(model, question))], {question}
        answer: Any = None
        while stack:
            try:
                inner = stack[-1][1].send(answer)
            except StopIteration as finished:
                answer = cache.keep(model.context, stack.pop()[0], finished.value)
                continue
            answer = known.get(inner)
            if inner not in known:
                if inner in asked:
                    raise ts.UnsizedTypeError(f"{inner} holds itself by value; use a pointer")
                asked.add(inner)
                stack.append((inner, rule(model, inner)))
        return known[question]

    return run
