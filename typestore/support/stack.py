"""How much of Python's stack is left. This module must never be compiled."""


def has_room(frames: int) -> bool:
    """Whether calls can go this much deeper. Only trying tells: C code may count too."""
    try:
        return frames == 0 or has_room(frames - 1)
    except RecursionError:
        return False
