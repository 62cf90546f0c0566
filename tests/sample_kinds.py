"""Kinds as a user would write them."""

import typestore as ts
from typestore.kinds import Identified, Parametric


class Slice(Parametric, kind="test.slice"):
    element: ts.Type
    bound: int | None = None

    def verify(self):
        if self.bound is not None and self.bound < 0:
            raise ts.InvalidTypeError("a slice's bound cannot be negative")

    def lower(self):
        return self.context.literal([self.context.ptr, self.context.i64])


class Tensor(Parametric, kind="test.tensor"):
    """It has no lowering."""

    element: ts.Type
    shape: tuple = ()


class Box(Parametric, kind="test.box"):
    """It holds its element by value."""

    element: ts.Type

    def lower(self):
        return self.context.literal([self.context.i8, self.element])


class Enum(Identified[tuple], kind="test.enum"):
    name: str
    args: tuple = ()

    def lower(self):
        if self.body is None:
            return None
        return self.context.literal([self.context.i8, *self.children[len(self.args) :]])


class Alias(Identified[ts.Type], kind="test.alias"):
    name: str

    def verify(self):
        if not isinstance(self.body, ts.Type | None):
            raise TypeError("an alias stands for a type")

    def lower(self):
        return self.body
