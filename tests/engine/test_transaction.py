from concurrent.futures import ThreadPoolExecutor

import pytest

import typestore as ts
from typestore.debuginfo.nodes import new_distinct
from typestore.engine.snapshot import Snapshot
from typestore.engine.states import DECLARED
from typestore.support.ropes import join
from typestore.types.transaction import transact


def test_changes_show_only_inside_until_the_commit(ctx):
    old, marked = ctx.identified("old"), ctx.identified("marked")
    with ts.StructBuilder(ctx, "named", packed=True) as named:
        named.add(ctx.i8, "x"), named.add(ctx.i8), named.add(ctx.i8)

    def seen():
        return "new" in ctx.structs, old.body, old.is_packed, old.fields, marked.state

    before = seen()

    def plan(it):
        new = it.identified("new")
        it.set_body(new, [old], False, {"held": 0})
        it.set_body(old, [ctx.i8], True)
        it.set_body(old, [ctx.i8], True, {"byte": 0})
        it.mark_opaque(marked)
        it.name_fields(named.type, {"y": 1})
        it.name_fields(named.type, {"z": 2})
        assert (new.body, old.body, marked.state.name) == ((old,), (ctx.i8,), "OPAQUE")
        with ThreadPoolExecutor(1) as another_thread:
            assert another_thread.submit(seen).result() == before
        return new, new_distinct(it, "DICompileUnit")

    new, unit = transact(ctx, plan)
    assert ctx.structs["new"] is new and new.field("held").type is old
    assert (old.is_packed, old.field("byte").index, marked.state.name) == (True, 0, "OPAQUE")
    assert [field.name for field in named.type.fields] == ["x", "y", "z"]
    assert unit.context is ctx and unit.is_distinct is True and ctx.stats()["debug"] == 1


def test_an_abandoned_plan_drops_what_it_built_on_hidden_structs(ctx):
    before = ctx.stats()

    def plan(it):
        ctx.array(ctx.pointer(it.identified("hidden")), 2)
        ctx.integer(77)
        assert [it.fresh("s").name for _ in range(3)] == ["s", "s.1", "s.2"]
        raise KeyError

    with pytest.raises(KeyError):
        transact(ctx, plan)
    assert ctx.stats() == before | {"integer": before["integer"] + 1}
    assert [ctx.fresh("s").name for _ in range(2)] == ["s", "s.1"]


def test_the_twin_of_an_unnamed_struct_takes_the_lowest_free_number(ctx):
    ctx.identified("\x001")
    twins = transact(ctx, lambda it: [str(it.fresh("\x001")) for _ in range(3)])
    assert twins == ["%0", "%2", "%3"]


def test_an_interrupted_commit_goes_forward(ctx):
    interrupts = []

    class Tripwire:
        """A key that the commit has to compare with, halfway through."""

        def __hash__(self):
            return hash("s.1")

        def __eq__(self, other):
            if interrupts:
                raise interrupts.pop()
            return False

    tripwire = Tripwire()
    ctx._named[tripwire] = None

    def plan(it):
        it.identified("s")
        ctx.pointer(it.fresh("s"))
        interrupts.append(KeyboardInterrupt)

    with pytest.raises(KeyboardInterrupt):
        transact(ctx, plan)
    del ctx._named[tripwire]
    assert list(ctx.structs) == ["s", "s.1"] and ctx.stats()["pointer"] == 2
    assert ctx.fresh("s").name == "s.2"


def test_a_snapshot_does_not_see_a_later_body(ctx):
    struct = ctx.identified("s")
    snapshot = Snapshot(ctx)
    struct.set_body([ctx.i8], packed=True)
    assert (snapshot.body_of(struct).children, snapshot.state_of(struct)) == ((), DECLARED)


def test_a_text_of_exactly_the_limit_is_allowed():
    assert join(["ab", "c"], 3) == "abc"
    with pytest.raises(ts.LimitError):
        join(["ab", "c"], 2)
