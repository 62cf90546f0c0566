"""`memoized`, and so the mechanism behind every remembered answer."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.sample_kinds import Slice
from tests.support import nested
from typestore.data import Struct
from typestore.kinds import Parametric, memoized
from typestore.support.stack import has_room


def counting(rule):
    calls = Counter()

    @memoized
    def remembered(t):
        calls[t] += 1
        return rule(remembered, t)

    return remembered, calls


def leaves(again, t):
    return sum(map(again, t.children)) or 1


@given(st.data())
def test_only_the_answers_that_read_a_new_body_are_worked_out_again(data):
    ctx = ts.Context()
    structs = [ctx.identified(str(number)) for number in range(6)]
    remembered, calls = counting(leaves)

    def plain(t):
        return leaves(plain, t)

    for at in data.draw(st.permutations(range(6))):
        asked = data.draw(st.lists(st.sampled_from(structs)))
        assert [*map(remembered, asked)] == [*map(plain, asked)]
        unaffected = [it for it in asked if structs[at] not in ts.walk(it)]
        structs[at].set_body(data.draw(st.lists(st.sampled_from([ctx.i8, *structs[at + 1 :]]))))
        calls.clear()
        assert [*map(remembered, unaffected)] == [*map(plain, unaffected)] and not calls
    assert [*map(remembered, structs)] == [*map(plain, structs)] and not ctx._dependents


@pytest.mark.parametrize("caught", [(), Exception, BaseException])
def test_depth_costs_one_more_run_whatever_the_rule_catches(ctx, caught):
    def depth(again, t):
        with suppress(caught):
            return 1 + again(t.children[0]) if t.children else 0
        return -(10**6)

    remembered, calls = counting(depth)
    assert remembered(nested(ctx.i8, 3000)) == 3000 and max(calls.values()) == 2


def test_an_error_from_the_depths_can_be_caught_on_the_way_up(ctx):
    catcher = nested(ctx.i8, 300)

    def depth(again, t):
        if not t.children:
            raise KeyError(t)
        with suppress(KeyError if t is catcher else ()):
            return 1 + again(t.children[0])
        return 0

    remembered, _ = counting(depth)
    assert remembered(nested(catcher, 200)) == 200
    with pytest.raises(KeyError):
        remembered(catcher.children[0])


def test_an_answer_that_caught_an_error_depends_on_what_caused_it(ctx):
    later = ctx.identified("later")
    remembered, _ = counting(lambda again, t: t.body[0] if t is later else fallback(again))

    def fallback(again):
        with suppress(IndexError):
            return again(later)

    assert remembered(ctx.i8) is None
    later.set_body([ctx.f32])
    assert remembered(ctx.i8) is ctx.f32


def test_a_rule_that_needs_its_own_result(ctx):
    looped = ctx.identified("looped")
    looped.set_body([nested(looped, 100)])
    with pytest.raises(ts.UnsizedTypeError, match="%looped> holds itself"):
        counting(leaves)[0](looped)
    assert not ctx._dependents


def test_a_failure_takes_back_the_types_and_the_answers_on_the_way(ctx):
    make = memoized(lambda t: Slice(ctx, t))

    @memoized
    def fail(t):
        return make(t), 1 / 0

    with pytest.raises(ZeroDivisionError):
        fail(ctx.i8)
    assert not ctx.stats().get("test.slice") and make(ctx.i8) is Slice(ctx, ctx.i8)


def test_a_failure_keeps_only_the_answers_from_before_the_first_change(ctx, x86):
    count, calls = counting(leaves)
    late = ctx.identified("late")
    holder = ctx.array(late, 2)

    @memoized
    def fail(t):
        count(t)
        late.set_body([ctx.i8, ctx.i8])
        return count(holder), x86.alloc_size(holder), 1 / 0

    with pytest.raises(ZeroDivisionError):
        fail(ctx.f32)
    late.set_body([ctx.i64])
    assert (count(holder), x86.alloc_size(holder)) == (1, 16)
    assert count(ctx.f32) == calls[ctx.f32] == 1


def test_layouts_with_one_string_and_two_triples_have_their_own_answers(ctx):
    triple = memoized(lambda t, layout: layout.triple)
    layouts = [ts.DataLayout.for_target(f"x86_64-linux-{it}") for it in ("gnu", "android")]
    assert str(layouts[0]) == str(layouts[1])
    assert [triple(ctx.i8, it) for it in layouts] == [it.triple for it in layouts]


def test_threads_share_one_answer(ctx):
    made, types = memoized(lambda t: object()), [ctx.array(ctx.i8, n) for n in range(500)]
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: tuple(map(made, types)), range(8)))) == 1


def test_bad_arguments(ctx):
    for call in (lambda: memoized(1), memoized(str), lambda: memoized(str)("i8")):
        with pytest.raises(TypeError):
            call()


def test_an_answer_that_read_another_context_does_not_go_stale(ctx, x86):
    others = [ts.Context().identified("later") for _ in range(3)]
    count = memoized(lambda t, other: len(other.body))
    through_another, calls = counting(lambda _, t: count(t, others[1]) + count(t, others[1]))
    is_sized = memoized(lambda t, held: held[0].is_sized)

    def answers():
        return count(ctx.i8, others[0]), through_another(ctx.i8), is_sized(ctx.i8, (others[2],))

    assert not others[2].is_sized and answers() == (0, 0, False) and not ctx._dependents
    for other in others:
        other.set_body([other.context.i8])
    assert answers() == answers() == (1, 2, True) and calls[ctx.i8] == 2


class Measuring(Parametric, kind="test.measuring"):
    inner: ts.Type

    def lower_for(self, layout):
        return self.context.array(self.context.i8, layout.alloc_size(self.inner) + 1)


@pytest.mark.parametrize("left", [100, 300])
@pytest.mark.parametrize(
    ("wrap", "size"), [(Measuring, 301), (lambda ctx, t: Struct(ctx, [("a", t)]), 1)]
)
def test_a_caller_that_has_little_of_the_stack_left(ctx, x86, wrap, size, left):
    t = ctx.i8
    for _ in range(300):
        t = wrap(ctx, t)
    remembered, _ = counting(leaves)

    def deeper():
        return deeper() if has_room(left) else (x86.alloc_size(t), t.is_sized, remembered(t))

    assert deeper() == (size, True, 1)
