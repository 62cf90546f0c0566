"""`with ctx.transaction():` keeps all of a block's changes, or none."""

import contextlib
import gc
import pickle
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Slice, Tensor
from tests.support import described, read
from typestore.formats import archive, llvm, mlir
from typestore.kinds import Cache, Parametric


@contextlib.contextmanager
def failing(ctx):
    with pytest.raises(ZeroDivisionError), ctx.transaction():
        yield
        raise ZeroDivisionError


def change(ctx):
    """Each way to make a name, a body or a user's type."""
    new = ctx.define("new", [ctx.i8], field_names=["x"])
    ctx.identified("declared").set_body([Box(ctx, new)])
    ctx.identified("marked").mark_opaque()
    ctx.define("unnamed", [ctx.i8], field_names=["y"])
    Alias(ctx, "declared").set_body(Slice(ctx, ctx.array(new, 2)))
    Alias(ctx, "new").set_body(Tensor(ctx, ctx.fresh("new"), (1, 2)))
    llvm.parse_module(ctx, "%read = type { %declared }\n%declared = type opaque")
    ts.link(ctx, read("%linked = type { %new }\n%new = type { i8 }"))
    ts.replace([new], {ctx.i8: ctx.i16})


@pytest.fixture
def begun(ctx):
    ctx.identified("declared"), ctx.identified("marked"), ctx.define("unnamed", [ctx.i8])
    return Alias(ctx, "declared").context


def test_a_block_that_ends_well_does_what_its_calls_do(begun):
    plain = archive.loads(archive.dumps(begun))
    change(plain), ts.verify(plain)
    with begun.transaction():
        change(begun), ts.verify(begun)
        assert archive.dumps(begun) == archive.dumps(plain) and begun.stats() == plain.stats()
        assert list(begun.structs) == list(plain.structs) and ts.verify(begun) == []
        assert len(begun.structs) == len(plain.structs) and "new" in begun.structs
        assert [it.name for it in begun.structs.with_prefix("new")] == ["new", "new.1", "new.2"]
    assert archive.dumps(begun) == archive.dumps(plain) and ts.verify(begun) == []


def test_a_block_that_fails_changes_nothing(begun, x86):
    before, declared = described(begun), begun.structs["declared"]
    for _ in range(2):
        with failing(begun):
            change(begun)
            assert x86.alloc_size(declared) == 2 and "read" in begun.structs
        assert not declared.is_sized and "new" not in begun.structs
        assert described(begun) == before
        assert begun.types(Box) == [] and Alias(begun, "declared").body is None
        assert begun.structs["unnamed"].fields[0].name is None
    declared.set_body([begun.i64])
    assert x86.alloc_size(declared) == 8 and ts.verify(begun) == []


@pytest.mark.parametrize("inner_fails", [False, True])
@pytest.mark.parametrize("outer_fails", [False, True])
def test_blocks_nest(ctx, inner_fails, outer_fails):
    with failing(ctx) if outer_fails else ctx.transaction():
        outer, alias = ctx.identified("outer"), Alias(ctx, "outer")
        with failing(ctx) if inner_fails else ctx.transaction():
            outer.set_body([Box(ctx, ctx.identified("inner"))])
            alias.set_body(outer)
        assert ("inner" in ctx.structs, bool(outer.body), bool(alias.body)) == (
            not inner_fails,
        ) * 3
    kept = [] if outer_fails else ["outer"] if inner_fails else ["inner", "outer"]
    assert list(ctx.structs) == kept and len(ctx.types(Box)) == (len(kept) == 2)
    assert (Alias(ctx, "outer").body is outer) == (len(kept) == 2) and ts.verify(ctx) == []


def test_an_error_that_is_caught_inside_undoes_only_its_own_call(ctx):
    with ctx.transaction():
        kept = Slice(ctx, ctx.define("kept", []))
        with pytest.raises(ts.InvalidTypeError):
            Slice(ctx, kept, -1)
        with pytest.raises(ts.ParseError):
            llvm.parse_module(ctx, "%lost = type {} oops")
    assert (list(ctx.structs), ctx.types(Slice)) == (["kept"], [kept])


USES = {
    "a field": lambda t: t.context.literal([t]),
    "a pointee": lambda t: t.context.pointer(t),
    "a key": lambda t: Box(t.context, t),
    "a body": lambda t: Alias(t.context, "user").set_body(t),
    "link": lambda t: ts.link(ts.Context(), t),
    "replace": lambda t: ts.replace([t], {}),
    "substitute": lambda t: ts.substitute(t, {}),
    "a replacement": lambda t: ts.substitute(t.context.i8, {t.context.i8: t}),
    "pickle": pickle.dumps,
    "size": ts.DataLayout.for_target("x86_64-linux-gnu").alloc_size,
    "LLVM": lambda t: llvm.format_definitions([t]),
    "MLIR": mlir.format_type,
}


@pytest.mark.parametrize("use", USES)
def test_a_type_that_was_kept_from_a_failed_block_is_refused(ctx, use):
    def make():
        struct = ctx.define("s", [ctx.i8])
        return struct, ctx.array(struct, 2), Box(ctx, ctx.i8), Slice(ctx, ctx.i8)

    with failing(ctx):
        kept = make()
        for it in kept if use != "a body" else ():
            USES[use](it)
    for old, new in zip(kept, make(), strict=True):
        with pytest.raises(ts.InvalidTypeError, match="failed"):
            USES[use](old)
        assert new is not old


def test_a_type_that_was_kept_takes_no_body(ctx):
    with failing(ctx):
        struct, alias = ctx.identified("s"), Alias(ctx, "a")
    for kept in (struct, alias):
        for call in (kept.mark_opaque, lambda kept=kept: kept.set_body([ctx.i8])):
            with pytest.raises(ts.InvalidTypeError, match="failed"):
                call()


def test_a_pickle_from_inside_leaves_no_stale_place(ctx):
    with failing(ctx):
        Box(ctx, ctx.i8)
        array = ctx.array(ctx.i8, 3)
        pickle.dumps(array)
    ctx.array(ctx.i8, 4)
    assert str(pickle.loads(pickle.dumps(array))) == "[3 x i8]"


def test_a_cache_forgets_what_a_failed_block_kept(ctx):
    cache = Cache()
    with failing(ctx):
        cache.keep(ctx, "s", ctx.identified("s"))
    assert cache.of(ctx) == {}


@pytest.mark.parametrize("fails", [False, True])
def test_another_thread_waits_for_the_end(ctx, fails):
    old, declared = Box(ctx, ctx.i8), ctx.identified("declared")
    with ThreadPoolExecutor(1) as pool:
        with failing(ctx) if fails else ctx.transaction():
            ours, _ = Box(ctx, ctx.i16), ctx.define("s", [])
            declared.set_body([])
            seen = pool.submit(lambda: (Box(ctx, ctx.i8), "s" in ctx.structs, declared.is_opaque))
            assert seen.result(30) == (old, False, True)
            theirs = pool.submit(Box, ctx, ctx.i16)
            with pytest.raises(TimeoutError):
                theirs.result(0.05)
        assert (theirs.result(30) is ours) != fails and theirs.result() is Box(ctx, ctx.i16)


def test_a_kind_may_try_something_in_its_verify(ctx):
    class Trying(Parametric, kind="test.trying"):
        def verify(self):
            with failing(ctx):
                ctx.define("tried", [self])
            with ctx.transaction():
                ctx.define("kept", [self])
                with pytest.raises(ts.TypeStoreError, match="while a call that changes it"):
                    archive.dumps(ctx)

    assert (Trying(ctx),) == ctx.structs["kept"].body and list(ctx.structs) == ["kept"]


def test_other_ways_to_enter_and_leave(ctx):
    block = ctx.transaction()
    assert hasattr(block, "__exit__")
    with contextlib.ExitStack() as stack:
        stack.enter_context(block)
        assert hasattr(block, "__exit__") and ctx.define("stacked", [])
    with pytest.raises(ts.TypeStoreError, match="has been used"), block:
        pass
    for _ in range(1):
        with ctx.transaction():
            ctx.define("left", [])
            break
    assert list(ctx.structs) == ["left", "stacked"] and ctx._transaction is None


def test_blocks_that_overlap_are_both_undone(ctx):
    def task(name):
        with ctx.transaction():
            yield ctx.define(name, [])

    tasks = [task("first"), task("second")]
    assert all(map(next, tasks))
    for it in tasks:
        with pytest.raises(ts.TypeStoreError, match="overlap"):
            next(it)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(list, ctx.structs).result(30) == []


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs Unix's timers")
def test_real_interrupts_leave_no_block_open(ctx):
    """The tracebacks are kept, as a REPL keeps them."""
    errors = []
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # Hypothesis has a callback there, in which an interrupt would be lost.
    try:
        for number in range(500):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-5 + number * 2e-7)
                for _ in range(100_000):
                    with ctx.transaction():
                        Box(ctx, ctx.fresh("s"))
                pytest.fail("the interrupt was lost")
            except KeyboardInterrupt as error:
                errors.append(error)
                assert ctx._transaction is None
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, before)
    # A daemon, so that a lock which was left held fails the test and does not hang it.
    other = threading.Thread(target=ctx.types, args=[Box], daemon=True)
    other.start()
    other.join(30)
    assert not other.is_alive() and len(ctx.types(Box)) == len(ctx.structs)


def test_a_dropped_type_is_refused_everywhere(ctx):
    with failing(ctx):
        dropped = Box(ctx, ctx.define("s", []))
    for call in (
        *(ts.fingerprint, ts.walk, ts.verify),
        lambda it: ts.fingerprint(it, bodies=False),
        lambda it: ts.equivalent(it, ctx.i8),
        lambda it: ts.equivalent(ctx.i8, it),
        lambda it: ts.substitute(it, lambda _: None),
        lambda it: ts.substitute(ctx.i8, lambda _: it),
        lambda it: ts.unify(it, ctx.i8, bool),
        lambda it: ts.unify(ctx.i8, it, bool),
    ):
        with pytest.raises(ts.InvalidTypeError, match="its context does not hold it"):
            call(dropped)


def test_a_failure_frees_the_types_that_were_hashed(ctx):
    with failing(ctx):
        gone = weakref.ref(ctx.define("s", []))
        ctx.literal([gone()]).get_as_key().hash_key()
    gc.collect()
    assert gone() is None


def test_a_builder_whose_body_is_taken_back_can_finish_again(ctx):
    builder = ts.StructBuilder(ctx, "s")
    with failing(ctx):
        builder.add(ctx.i8, "a"), builder.finish()
        dropped = ts.StructBuilder(ctx, "dropped")
        dropped.finish()
    assert builder.type.is_opaque
    assert builder.add(ctx.i32, "b") == builder.finish().field("b")
    assert builder.type.body == (ctx.i8, ctx.i32)
    with pytest.raises(ts.InvalidTypeError, match="its context does not hold it"):
        dropped.finish()


def test_a_builder_forgets_the_offsets_behind_a_body_that_is_taken_back(ctx, x86):
    inner, builder = ctx.identified("inner"), ts.StructBuilder(ctx, "s")
    _, after = builder.add(inner), builder.add(ctx.i8)
    with failing(ctx):
        inner.set_body([ctx.i64])
        assert x86.offset_of(builder.type, [0, after]) == 8
    inner.set_body([ctx.i16])
    assert x86.offset_of(builder.type, [0, after]) == 2
