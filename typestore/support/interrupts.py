"""Lets a long compiled loop be interrupted. This module must never be compiled."""


def allow_interrupts() -> None:
    """Runs pending signal handlers, such as Ctrl-C's, and lets other threads have their turn.

    Python does both when it enters an interpreted function, and never inside compiled code.
    """
