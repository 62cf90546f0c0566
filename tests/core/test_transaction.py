import pytest

import typestore as ts
from tests.support import observable
from typestore.core.ropes import join
from typestore.core.snapshot import Snapshot
from typestore.core.transaction import transact


def test_changes_show_only_inside_until_the_commit(ctx):
    old, marked = ctx.identified("old"), ctx.identified("marked")
    with ts.StructBuilder(ctx, "named", packed=True) as named:
        named.add(ctx.i8, "x"), named.add(ctx.i8), named.add(ctx.i8)
    before = observable(ctx)

    def plan(it):
        new = it.identified("new")
        it.set_body(new, [old], False, {"held": 0})
        it.set_body(old, [ctx.i8], True)
        it.set_body(old, [ctx.i8], True, {"byte": 0})
        it.mark_opaque(marked)
        it.name_fields(named.type, {"y": 1})
        it.name_fields(named.type, {"z": 2})
        current = it.current(named.type)
        assert (current.body, current.is_packed) == (named.type.body, True)
        assert it.current(new) is new and it.current(old).body == (ctx.i8,)
        assert observable(ctx) == before
        return new, it.distinct("DICompileUnit")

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
            return hash("used suffixes")

        def __eq__(self, other):
            if interrupts:
                raise interrupts.pop()
            return False

    ctx._caches[Tripwire()] = {}

    def plan(it):
        it.identified("s")
        ctx.pointer(it.fresh("s"))
        interrupts.append(KeyboardInterrupt)

    with pytest.raises(KeyboardInterrupt):
        transact(ctx, plan)
    assert list(ctx.structs) == ["s", "s.1"] and ctx.stats()["pointer"] == 2
    assert ctx._caches["used suffixes"] == {"s": 1}


def test_a_snapshot_does_not_see_a_later_body(ctx):
    struct = ctx.identified("s")
    snapshot = Snapshot(ctx)
    struct.set_body([ctx.i8], packed=True)
    assert (snapshot.then(struct).body, snapshot.then(struct).is_opaque) == ((), True)


def test_a_text_of_exactly_the_limit_is_allowed():
    assert join(["ab", "c"], 3) == "abc"
    with pytest.raises(ts.LimitError):
        join(["ab", "c"], 2)
