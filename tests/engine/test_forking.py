"""A forked child has one thread. What the others held must not make it wait for ever."""

import os
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

import typestore as ts
from tests.sample_kinds import Slice
from typestore.formats import archive, llvm
from typestore.kinds import Parametric
from typestore.types.transaction import transact

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


def succeeds_in_a_child(work):
    child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == 0
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(20)
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


@contextmanager
def paused(work):
    """Runs `work(pause)` in another thread, which stays in `pause` while the block runs."""
    has_paused, may_go = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work, lambda: has_paused.set() or may_go.wait())
        try:
            assert has_paused.wait(30)
            yield
        finally:
            may_go.set()
        done.result()


def test_a_context_that_another_thread_was_changing_refuses_and_no_other_does(ctx, x86):
    declared, idle = ctx.identified("declared"), ts.Context()

    def change(pause):
        transact(ctx, lambda it: (it.set_body(declared, [ctx.i8], False), pause()))

    def child():
        for call in (
            lambda: ctx.define("new", [ctx.i8]),
            lambda: declared.set_body([ctx.i16]),
            lambda: llvm.parse_module(ctx, "%new = type { i8 }"),
            lambda: Slice(ctx, ctx.i8),
            lambda: archive.dumps(ctx),
            lambda: ts.link(idle, ctx),
        ):
            with pytest.raises(ts.TypeStoreError, match="forked while another thread"):
                call()
        with ThreadPoolExecutor(1) as pool:
            assert declared.is_opaque and pool.submit(lambda: declared.is_opaque).result()
        assert x86.alloc_size(idle.define("new", [Slice(idle, idle.i8)])) == 16

    with paused(change):
        assert succeeds_in_a_child(child)
        assert succeeds_in_a_child(lambda: os._exit(not succeeds_in_a_child(child)))
    assert declared.body == (ctx.i8,) and ctx.define("new", [])


def test_the_forking_thread_keeps_what_it_holds(ctx):
    class Forking(Parametric, kind="test.forking"):
        def verify(self):
            assert succeeds_in_a_child(lambda: ctx.define("s", [self]))

    assert Forking(ctx) is Forking(ctx)


def test_a_fork_at_any_moment_works_or_raises(ctx):
    is_over = threading.Event()

    def work():
        for count in range(20_000):
            ctx.array(ctx.i8, count)
            if count % 50 == 0:
                llvm.parse_module(ctx, f"%s{count} = type {{ i8 }}")
            if is_over.is_set():
                break

    def child():
        assert ctx.array(ctx.i16, 1) is ctx.array(ctx.i16, 1)
        with suppress(ts.TypeStoreError):
            ctx.define("new", [ctx.i8])
        assert "new" not in ctx._named or ctx._named["new"].body == (ctx.i8,)

    with ThreadPoolExecutor(3) as pool:
        workers = [pool.submit(work) for _ in range(3)]
        outcomes = [succeeds_in_a_child(child) for _ in range(8)]
        is_over.set()
    assert all(outcomes) and [it.result() for it in workers] == [None] * 3
