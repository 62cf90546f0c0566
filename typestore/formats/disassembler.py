"""The program that runs LLVM for `bitcode.py`. It imports nothing of typestore, to start sooner.

For each pickled `bytes` on standard input, it writes a pickled `(is_text, text or reason)`.
"""

from __future__ import annotations

import contextlib
import faulthandler
import pickle
import signal
import sys


def _serve() -> None:
    from llvmlite import binding

    # Ctrl-C reaches every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        data = pickle.load(sys.stdin.buffer)
        _limit(len(data))
        try:
            # In llvmlite's shared context, LLVM would rename the structs of a second module.
            with binding.create_context() as context, binding.parse_bitcode(data, context) as it:
                answer = (True, str(it))
        except RuntimeError as error:
            answer = (False, str(error).strip().rpartition("\n")[2])
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _limit(length: int) -> None:
    """One damaged count can make LLVM loop for ever, or ask for all of the machine's memory."""
    faulthandler.dump_traceback_later(20 + length / 50_000, exit=True)
    if sys.platform != "win32":
        import resource

        for kind, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, 2**30 + 200 * length):
            # The system may have a lower limit already.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


if __name__ == "__main__":
    _serve()
