"""The lock that compiled code may skip. One thread can try it out in the pure build too."""

import gc
import signal
import subprocess
import sys
import sysconfig
import threading

import pytest

import typestore as ts
from typestore.engine import locking
from typestore.engine.locking import CountingLock, can_skip, new_lock
from typestore.support import interrupts
from typestore.support.interrupts import SafeRLock


def test_only_compiled_code_under_the_gil_skips_a_free_lock(monkeypatch):
    for is_allowed in (False, True):
        monkeypatch.setattr(locking, "KEEPS_THE_GIL", is_allowed)
        assert can_skip(new_lock()) is is_allowed


def test_the_build_decides_and_not_whether_the_gil_is_on_just_now():
    """Free-threaded Python turns the GIL on while it imports a module that may need it."""
    script = (
        "import sys; sys._is_gil_enabled = lambda: {}\n"
        "from typestore.engine.locking import can_skip, new_lock; print(can_skip(new_lock()))"
    )
    expected = ts.COMPILED and not sysconfig.get_config_var("Py_GIL_DISABLED")
    for claim in (True, False):
        said = subprocess.check_output([sys.executable, "-c", script.format(claim)], text=True)
        assert said.strip() == str(expected)


def test_a_lock_can_be_skipped_only_while_nobody_holds_it():
    lock = CountingLock()
    with lock:
        with lock:
            assert not can_skip(lock)
        assert not can_skip(lock)
    assert can_skip(lock)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs Unix's timers")
def test_an_interrupted_wait_is_no_longer_counted():
    lock, is_held, may_go = CountingLock(), threading.Event(), threading.Event()

    def hold():
        with lock, lock:
            is_held.set()
            may_go.wait()

    holder = threading.Thread(target=hold, daemon=True)
    holder.start()
    assert is_held.wait(30)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            with lock:
                pass
        assert not can_skip(lock)
    finally:
        signal.signal(signal.SIGALRM, before)
        may_go.set()
        holder.join()
    assert can_skip(lock)


def test_names_and_bodies_are_the_same_without_the_lock(monkeypatch):
    monkeypatch.setattr(locking, "KEEPS_THE_GIL", True)
    ctx = ts.Context()
    struct = ctx.identified("s")
    struct.set_body([ctx.i8], packed=True)
    assert dict(ctx.structs) == {"s": struct} and ctx.opaque("s") is struct
    assert (struct.body, struct.is_packed) == ((ctx.i8,), True)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs Unix's timers")
@pytest.mark.parametrize("make", [new_lock, SafeRLock])
def test_no_interrupt_of_an_interpreted_with_leaves_a_lock_held(make):
    lock = make()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # Hypothesis has a callback there, in which an interrupt would be lost.
    try:
        for number in range(300):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 2e-5 + number * 1e-7)
                for _ in range(10_000_000):
                    with lock:
                        pass
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, before)
    other = threading.Thread(target=lock.__enter__, daemon=True)
    other.start()
    other.join(30)
    assert not other.is_alive()


def test_a_lock_for_python_3_14_is_still_one_that_can_be_skipped(monkeypatch):
    monkeypatch.setattr(interrupts, "_INTERRUPTS_AFTER_ENTER", True)
    lock = interrupts.interrupt_safe(CountingLock)()
    with lock:
        assert type(lock) is not CountingLock and not can_skip(lock)
    assert can_skip(lock)
