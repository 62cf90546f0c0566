"""Drives a context and a model of MLIR's storage rules side by side."""

from itertools import count

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, multiple, rule

import typestore as ts
from typestore.kinds import Identified

NAMES = st.sampled_from(["", "a", "a.1", "a.2", "b"])


class Twin(Identified[tuple], kind="test.twin"):
    """It is given every call that the struct of its name is given, and must answer alike."""

    name: str

    def lower(self):
        return None if self.body is None else self.context.array(self.context.i8, 1)


class Storage(RuleBasedStateMachine):
    """In the model a type is its key, and `states` has the state, body and packing of each name."""

    keys = Bundle("keys")
    bodies = st.lists(keys, max_size=3).map(tuple)

    def __init__(self):
        super().__init__()
        self.ctx = ts.Context()
        self.objects = {"i8": self.ctx.i8, "void": self.ctx.void}
        self.states = {}

    @initialize(target=keys)
    def leaves(self):
        return multiple("i8", "i8", "i8", "void")

    def real(self, body):
        return [self.objects[key] for key in body]

    def note(self, key, made):
        assert self.objects.setdefault(key, made) is made
        return key

    def refused(self, error, call, *arguments, **options):
        with pytest.raises(error):
            call(*arguments, **options)
        return multiple()

    def first(self, name, is_free):
        return next(filter(is_free, (f"{name}.{it}" if it else name for it in count())))

    def settle(self, name, body, packed):
        is_set = self.settle_in_the_model(name, body, packed)
        assert Twin(self.ctx, name).mutate((self.real(body), packed)) is is_set
        return is_set

    def settle_in_the_model(self, name, body, packed):
        if self.states.get(name, ("DECLARED",))[0] == "DECLARED":
            self.states[name] = ("DEFINED", body, packed)
        return self.states[name] == ("DEFINED", body, packed)

    @rule(target=keys, body=bodies, packed=st.booleans())
    def literal(self, body, packed):
        if "void" in body:
            return self.refused(ts.InvalidTypeError, self.ctx.literal, self.real(body))
        return self.note(
            ("literal", body, packed), self.ctx.literal(self.real(body), packed=packed)
        )

    @rule(target=keys, pointee=keys.filter(lambda key: key != "void"))
    def pointer(self, pointee):
        return self.note(("pointer", pointee), self.ctx.pointer(self.objects[pointee]))

    @rule(target=keys, name=NAMES, opaque=st.booleans(), by_key=st.booleans())
    def identified(self, name, opaque, by_key):
        if opaque and name not in self.states:
            Twin(self.ctx, name).mark_opaque()
        self.states.setdefault(name, ("OPAQUE" if opaque else "DECLARED", (), False))
        if by_key:
            return self.note(
                ("named", name), self.ctx.get(ts.StructKey.identified(name, opaque=opaque))
            )
        return self.note(
            ("named", name), (self.ctx.opaque if opaque else self.ctx.identified)(name)
        )

    @rule(target=keys, name=NAMES)
    def fresh(self, name):
        free = self.first(name, lambda it: it not in self.states)
        self.states[free] = ("DECLARED", (), False)
        return self.note(("named", free), self.ctx.fresh(name))

    @rule(target=keys, name=NAMES, body=bodies, packed=st.booleans(), new=st.booleans())
    def define(self, name, body, packed, new):
        make = self.ctx.new_identified if new else self.ctx.define
        if "void" in body:
            return self.refused(ts.InvalidTypeError, make, name, self.real(body))
        chosen = name
        if new:
            chosen = self.first(
                name, lambda it: self.states.get(it, ("DECLARED",))[0] == "DECLARED"
            )
        if not self.settle(chosen, body, packed):
            return self.refused(ts.RedefinitionError, make, name, self.real(body), packed=packed)
        return self.note(("named", chosen), make(name, self.real(body), packed=packed))

    @rule(key=keys, body=bodies.filter(lambda body: "void" not in body), packed=st.booleans())
    def mutate(self, key, body, packed):
        if key[0] in ("named", "literal"):
            expected = key[0] == "named" and self.settle(key[1], body, packed)
            assert self.objects[key].mutate(self.real(body), packed) is expected

    @rule(key=keys)
    def mark_opaque(self, key):
        if key[0] == "named" and self.states[key[1]][0] != "DEFINED":
            self.states[key[1]] = ("OPAQUE", (), False)
            self.objects[key].mark_opaque()
            Twin(self.ctx, key[1]).mark_opaque()
        elif key[0] in ("named", "literal"):
            if key[0] == "named":
                self.refused(ts.RedefinitionError, Twin(self.ctx, key[1]).mark_opaque)
            self.refused(ts.RedefinitionError, self.objects[key].mark_opaque)

    def is_sized(self, key, enclosing=()):
        if key[0] not in ("named", "literal"):
            return key != "void"
        state, body, _ = self.states[key[1]] if key[0] == "named" else ("DEFINED", *key[1:])
        is_whole = state == "DEFINED" and key not in enclosing
        return is_whole and all(self.is_sized(field, (*enclosing, key)) for field in body)

    @invariant()
    def the_context_agrees_with_the_model(self):
        assert len(set(self.objects.values())) == len(self.objects)
        assert list(self.ctx.structs) == sorted(self.states)
        for name, (state, body, packed) in self.states.items():
            struct = self.ctx.structs[name]
            assert (struct.state.name, list(struct.body)) == (state, self.real(body))
            assert (struct.is_packed, struct.children) == (packed, struct.body)
            twin = Twin(self.ctx, name)
            assert (twin.state, twin.children) == (struct.state, struct.body)
            assert twin.body == ((struct.body, packed) if twin.is_sized else None)
            assert twin.is_sized is (state == "DEFINED")
        for key, made in self.objects.items():
            assert made.is_sized is self.is_sized(key)
            if isinstance(made, ts.StructType):
                assert self.ctx.get(made.get_as_key()) is made
        assert self.ctx.stats()["literal"] == sum(key[0] == "literal" for key in self.objects)
        assert all("holds itself" in problem.message for problem in ts.verify(self.ctx))


TestStorage = Storage.TestCase
