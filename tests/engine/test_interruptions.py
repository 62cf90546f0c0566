"""What a signal handler, another thread and a forked child find while a read is under way."""

import contextlib
import gc
import signal
import subprocess
import sys
import tracemalloc

import pytest

import typestore as ts
from tests.support import ROOT
from typestore.formats import llvm

COUNT = 20_000
TEXT = "".join(f"%s{number} = type {{ i8, %s{number}* }}\n" for number in range(COUNT))


@contextlib.contextmanager
def ticking(handler):
    is_busy = []

    def once_at_a_time(*_):
        if not is_busy:
            is_busy.append(True)
            handler()
            is_busy.clear()

    usual = signal.signal(signal.SIGPROF, once_at_a_time)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)


@pytest.mark.parametrize("ending", ["", "oops"])
def test_a_signal_handler_gets_the_right_struct_or_an_error(ctx, ending):
    given, refusals = [], []

    def ask():
        given.append(ctx.define(f"own{len(given)}", [ctx.array(ctx.i8, len(given))]))
        for name in (f"s{COUNT - 1}", "s0") if ctx._transaction else ():
            try:
                given.append(ctx.identified(name))
            except ts.TypeStoreError as error:
                refusals.append(str(error))

    with ticking(ask), contextlib.suppress(ts.ParseError):
        llvm.parse_module(ctx, TEXT + ending)
    assert refusals and all("signal handler" in it for it in refusals)
    assert all(ctx.structs[it.name] is it for it in given) and ts.verify(ctx) == []
    assert ("s1" in ctx.structs) == (not ending) == bool(ctx.structs[f"s{COUNT - 1}"].body)


@pytest.mark.parametrize("setting", [True, False])
def test_the_collector_s_setting_is_never_touched(ctx, setting):
    seen = []
    (gc.enable if setting else gc.disable)()
    try:
        with ticking(lambda: seen.append(gc.isenabled())):
            llvm.parse_module(ctx, TEXT)
            ts.link(ts.Context(), ctx), ts.verify(ctx), ts.walk(*ctx.structs.values())
        assert set(seen) == {setting} == {gc.isenabled()}
    finally:
        gc.enable()


def test_only_the_command_line_knows_the_collector():
    script = (
        "import sys, typestore.debuginfo, typestore.formats.linking, typestore.c\n"
        "ours = [it for name, it in sys.modules.items() if name.startswith('typestore')]\n"
        "print([it for it in ours if 'gc' in vars(it)])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_a_failed_read_copies_nothing_of_a_large_context(ctx):
    for number in range(100_000):
        ctx.define(f"s{number}", [ctx.array(ctx.i8, number)])
    tracemalloc.start()
    try:
        with pytest.raises(ts.ParseError):
            llvm.parse_module(ctx, "%new = type { [2 x %new*] } oops")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # One list of the table's nodes would take 800,000 bytes.
    assert peak < 100_000 and "new" not in ctx.structs
