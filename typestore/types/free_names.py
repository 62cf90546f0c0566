"""The search for a name that is not taken: the first of `name`, `name.1`, `name.2`, ..."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from typestore.engine.memos import Cache
from typestore.engine.uniquer import Uniquer, remember
from typestore.types.spelling import number_of, numbered_name

# For each name, where the search for a free suffix ended. The key None is for unnamed structs.
USED_SUFFIXES: Cache[str | None, int] = Cache()
INITIALIZED_SUFFIXES: Cache[str | None, int] = Cache()


def first_free(name: str, is_taken: Callable[[str], bool], passed: dict[Any, int]) -> str:
    """A taken name stays taken, so `passed` remembers where each search ended and the next one
    starts there. That makes a search take amortized constant time.
    """
    if not is_taken(name):
        return name
    suffix = passed.get(name, 1)
    while is_taken(f"{name}.{suffix}"):
        suffix += 1
    passed[name] = suffix
    return f"{name}.{suffix}"


def free_name(
    context: Uniquer, name: str, is_taken: Callable[[str], bool], suffixes: Cache[str | None, int]
) -> str:
    """As `first_free`, remembered in the context, whose lock the caller holds."""
    if not is_taken(name):
        return name
    first = name + ".1"
    if not is_taken(first):
        return first  # Most searches end here, and leave nothing to remember.
    passed = suffixes.of(context)
    search = {name: passed.get(name, 1)}
    found = first_free(name, is_taken, search)
    remember(context, passed, name, search[name])
    return found


def free_name_for_a_copy(context: Uniquer, name: str, is_taken: Callable[[str], bool]) -> str:
    """An unused name. The copy of an unnamed struct is unnamed too, as LLVM needs."""
    if not name.startswith("\0") or number_of(name) is None or not is_taken(name):
        return free_name(context, name, is_taken, USED_SUFFIXES)
    passed = USED_SUFFIXES.of(context)
    number = passed.get(None, 0)
    while is_taken(numbered_name(number)):
        number += 1
    remember(context, passed, None, number)
    return numbered_name(number)
