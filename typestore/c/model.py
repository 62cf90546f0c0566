"""A target's data model: the sizes of C's scalars, and which rules of record layout it follows."""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any, ClassVar, TypeVar

import typestore as ts
from typestore.c import scalars
from typestore.c.types import Scalar
from typestore.kinds import Cache


class DataModel:
    """A subclass describes a target. An instance serves one context."""

    triple: ClassVar[str]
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

    def lower_scalar(self, name: str) -> ts.Type:
        context = self.context
        if name in scalars.COMPLEX_PARTS:
            return context.literal([self.lower_scalar(scalars.COMPLEX_PARTS[name])] * 2)
        if name in ("long", "unsigned long"):
            return context.integer(8 * self.long_size)
        if name in scalars.INTEGER_SIZES:
            return context.integer(8 * scalars.INTEGER_SIZES[name])
        others = {
            "void": context.void,
            "float": context.f32,
            "double": context.f64,
            "x86_fp80": context.f80,
            "fp128": context.f128,
        }
        return others[self.long_double if name == "long double" else name]

    def is_signed(self, integer: Scalar) -> bool:
        if integer.name == "char":
            return self.char_is_signed
        return not integer.name.startswith(("unsigned", "_Bool"))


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
