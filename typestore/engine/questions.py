"""The one way in which answers about nodes are remembered: sizes, lowerings, exported types.

**What stays true.** A body is set once. So an answer that read no missing body is *final*. One
that did is *provisional*: it depends on just those nodes, and on the provisional answers that it
used, and is dropped when one of them changes. No job declares what it depends on: `state_of` notes
each missing body in the question that is running. If that body is of another context, the answer is
dropped when the outermost question ends.

**Failure.** The outermost question runs in a transaction. If it fails, the types that were made for
it are dropped, with the answers that were found after the first of them.

**Depth.** A rule is a plain recursive function. When questions are nested too deeply for Python's
stack, they are abandoned, the innermost is answered first, and each of the others is run again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from types import MethodType, TracebackType
from typing import Any, TypeVar

from typestore.engine.locking import CountingLock, is_held
from typestore.engine.storage import ASKING, Storage, note_unsettled
from typestore.engine.transaction import Transaction, run_locked
from typestore.engine.uniquer import Uniquer, forget
from typestore.errors import LimitError, UnsizedTypeError
from typestore.support.stack import has_room

V = TypeVar("V")

# The questions above the first level are never run again, and none is asked below the second.
_RESTART_LEVEL = 6
_DEEPEST_LEVEL = 48
# Both move up if a level has fewer frames than this left below it. The first levels are not tested.
_FRAMES_FOR_A_LEVEL = 48
_UNTESTED_LEVELS = 2
_MISSING: Any = object()


class NeedsItself(UnsizedTypeError):
    """A question was asked again while it was being answered."""


class _TooDeep(BaseException):
    """Unwinds the stack. It is no Exception, so that a user's `except Exception` lets it by."""


class Scope:
    """An argument whose answers are kept under its `_key`, which may say more than its `==`."""

    __slots__ = ("_key",)

    _key: str


class Answers:
    """One job's answers in one context."""

    __slots__ = ("context", "dropped", "final", "provisional", "running")

    def __init__(self, context: Uniquer) -> None:
        self.context = context
        self.final: dict[Any, Any] = {}
        self.provisional: dict[Any, tuple[Any, Question]] = {}
        # The questions that wait for another, or have failed in the call that is under way.
        self.running: dict[Any, Question] = {}
        # If a job makes this a list, it gets the key of each provisional answer that is dropped.
        self.dropped: list[Any] | None = None

    def get(self, key: Hashable, default: Any = None) -> Any:
        found = self.final.get(key, _MISSING)
        if found is _MISSING:
            entry = self.provisional.get(key) if self.provisional else None
            if entry is None:
                return default
            found, source = entry
            note_unsettled(self.context)
            if self.context._question is not None:
                self.context._question.depend_on(source)
        return found

    def __contains__(self, key: Hashable) -> bool:
        return self.get(key, _MISSING) is not _MISSING

    def keep(self, found: Mapping[Any, Any]) -> None:
        """For a job that finds many answers in one walk, within `atomically`. They are stored
        when the running question ends, and depend on all that it has read."""
        if found:  # A question that stores nothing must not stay among the dependents.
            question = running(self.context)
            question.found = (*question.found, (self, found))

    def settle(self, key: Hashable, value: object) -> None:
        """Stores an answer that was worked out from final answers alone, so that it needed no
        question. The caller holds the lock."""
        transaction: Transaction | None = self.context._transaction
        if transaction is not None and not _is_unchanged_call(transaction):
            transaction.undo.append((self.final, key))
        self.final[key] = value

    def drop_on_failure(self, key: Hashable) -> None:
        """For an answer that is about to be changed in place. The caller holds the lock."""
        if self.context._transaction is not None:
            self.context._transaction.undo.append((self.final, key))

    def store(self, key: Hashable, value: object, question: Question) -> None:
        if question.sources:
            self.provisional[key] = (value, question)
        else:
            self.final[key] = value

    def drop(self, key: Hashable) -> None:
        self.final.pop(key, None)
        if self.provisional.pop(key, None) and self.dropped is not None:
            self.dropped.append(key)


class Call(Transaction):
    """The transaction of an outermost question, with what the questions under it share."""

    first: Any
    # The questions that something else refers to. Most are answered before anything does.
    listed: list[Question] | None
    error: Exception | None
    # For `layout/`: where the types of this call came from, and why the latest had no size.
    lineage: Any
    latest_refusal: Any
    too_deep: Question | None
    restart_level: int
    deepest_level: int
    tested_level: int

    def has_room_at(self, level: int) -> bool:
        if level > self.tested_level:
            self.tested_level = level
            if not has_room(_FRAMES_FOR_A_LEVEL):
                self.restart_level, self.deepest_level = min(self.restart_level, level - 2), level
        return level < self.deepest_level

    def outdate(self, changed: set[object]) -> None:
        """It is a source for the answers that end with it, and has none of its own."""


class Question:
    """One call of a rule. If its answer is provisional, it lives on to say what that depends on."""

    __slots__ = (
        *("context", "call", "asker", "answers", "key", "rule", "arguments", "depth", "level"),
        *("cycle_depth", "sources", "found", "error", "is_open", "is_listed"),
    )

    context: Uniquer
    # None once it is closed.
    call: Any
    asker: Question | None
    answers: Answers | None
    key: Hashable
    rule: Callable[..., Any]
    arguments: tuple[Any, ...]
    # Its place among all that wait for each other, and among those on Python's stack.
    depth: int
    level: int
    # The least depth of a waiting question that was asked again on its behalf.
    cycle_depth: int
    sources: set[object] | None
    # Other answers that were found with its own.
    found: tuple[tuple[Answers, Mapping[Any, Any]], ...]
    error: tuple[Exception, TracebackType | None] | None
    is_open: bool
    is_listed: bool

    def depend_on(self, source: object) -> None:
        """`source` is a node whose body is missing or may be taken back, another question, or
        its own call."""
        if self.sources is None:
            self._list()
            self.sources = set()
        if source not in self.sources:
            self.context._dependents.setdefault(source, set()).add(self)
            self.sources.add(source)

    def outdate(self, changed: set[object]) -> None:
        """Drops its answers. If it is still running, it has made the change itself, and goes on."""
        if not self.is_open or self.error is not None:
            self._drop()
        elif self.sources:
            self.sources -= changed

    def take_back(self) -> None:
        """Drops its answers. A question that has used them still depends on what they did."""
        for dependent in self.context._dependents.pop(self, ()):
            for source in self.sources or ():
                dependent.depend_on(source)
        self._drop()

    def __call__(self) -> None:
        """As a step of a transaction's `undo`."""
        self.take_back()

    def _list(self) -> None:
        """Lets it be found if it is asked again, and be closed when the call ends."""
        if self.is_open and not self.is_listed:
            if self.call.listed is None:
                self.call.listed = []
            self.call.listed.append(self)
            self.is_listed = True
            if self.answers is not None:
                self.answers.running[self.key] = self

    def _drop(self) -> None:
        if self.answers is not None and not self.is_open:
            self.answers.drop(self.key)
        for answers, found in self.found:
            for key in found:
                answers.drop(key)
        self._close()
        dependents = self.context._dependents
        for source in self.sources or ():
            others = dependents.get(source)
            if others is not None:
                others.discard(self)
                if not others:
                    del dependents[source]
        self.sources, self.found, self.answers = None, (), None

    def _close(self) -> None:
        """Lets go of what only a running question needs. A long chain of askers could not be
        freed without recursion."""
        answers = self.answers
        if self.is_listed and answers is not None and answers.running.get(self.key) is self:
            del answers.running[self.key]
        self.is_open, self.error, self.asker, self.call = False, None, None, None
        self.rule, self.arguments = tuple, ()


def answers_of(context: Uniquer, job: Hashable) -> Answers:
    answers: Answers | None = context._answers.get(job)
    if answers is None:
        answers = context._answers.setdefault(job, Answers(context))
    return answers


def answers_about(node: Storage, job: Hashable) -> Answers:
    """As `answers_of`, for the node's context."""
    return answers_of(node._context, job)


def ask(answers: Answers, key: Hashable, rule: Callable[..., V], arguments: tuple[Any, ...]) -> V:
    """The answer under this key, which is `rule(*arguments)`."""
    context = answers.context
    found: V = answers.final.get(key, _MISSING)
    # An open transaction may be another thread's, and may yet take its answers back.
    if found is not _MISSING and context._transaction is None:
        return found
    if not is_held(context._lock):
        with context._lock:
            return ask_locked(answers, key, rule, arguments)
    return ask_locked(answers, key, rule, arguments)


def ask_locked(
    answers: Answers, key: Hashable, rule: Callable[..., V], arguments: tuple[Any, ...]
) -> V:
    """As `ask`, for a caller that holds the lock."""
    found: V = answers.get(key, _MISSING)
    if found is _MISSING:
        asker = answers.context._question
        if asker is not None and asker.answers is not None:
            asker._list()
        earlier = answers.running.get(key) if answers.running else None
        if earlier is not None and asker is not None and earlier.call is asker.call:
            raise _asked_again(asker, earlier)
        found = _put(answers.context, answers, key, rule, arguments)
    return found


class Remembered:
    """A function that asks its rule, with the arguments as the key. The first is a node."""

    def __init__(self, rule: Callable[..., Any]) -> None:
        self._rule = rule

    def __call__(self, *arguments: Any) -> Any:
        if not arguments or not isinstance(arguments[0], Storage):
            found = type(arguments[0]).__name__ if arguments else "nothing"
            raise TypeError(f"the first argument must be a Type, not {found}")
        key = arguments if len(arguments) > 1 else arguments[0]
        for at in range(1, len(arguments)):
            if isinstance(arguments[at], Scope):
                key = tuple([it._key if isinstance(it, Scope) else it for it in arguments])
        return ask(answers_about(arguments[0], self._rule), key, self._rule, arguments)

    def __get__(self, instance: object, owner: type | None) -> object:
        return self if instance is None else MethodType(self, instance)


def atomically(context: Uniquer, function: Callable[..., V], arguments: tuple[Any, ...] = ()) -> V:
    """Calls the function as a question whose own result is not remembered."""
    lock = context._lock
    result: V
    if isinstance(lock, CountingLock):  # As in `run`.
        counting = lock
        counting.acquire()
        try:
            result = _put(context, None, None, function, arguments)
        finally:
            counting.release()
    else:
        with lock:
            result = _put(context, None, None, function, arguments)
    return result


def running(context: Uniquer) -> Question:
    """For a rule: the question that it is answering."""
    question: Question = context._question
    return question


def note_change_to_come(node: Storage) -> None:
    """For a rule that has read a part of the node which can still change, other than its body."""
    note_unsettled(node._context)
    running(node._context).depend_on(node)


def _asked_again(asker: Question, earlier: Question) -> Exception:
    if earlier.error is None:
        asker.cycle_depth = min(asker.cycle_depth, earlier.depth)
        asker.depend_on(earlier)
        return NeedsItself(f"{earlier.arguments[0]!r} holds itself by value; use a pointer")
    _pass_up(earlier, asker)
    return earlier.error[0].with_traceback(earlier.error[1])


def _put(
    context: Uniquer,
    answers: Answers | None,
    key: Hashable,
    rule: Callable[..., Any],
    arguments: tuple[Any, ...],
) -> Any:
    asker, question = context._question, Question.__new__(Question)
    call = _new_call(context) if asker is None else asker.call
    question.context, question.call = context, call
    question.asker, question.answers, question.key = asker, answers, key
    question.rule, question.arguments = rule, arguments
    question.depth = 0 if asker is None else asker.depth + 1
    question.level = 0 if asker is None else asker.level + 1
    question.cycle_depth = question.depth + 1
    question.sources, question.found, question.error = None, (), None
    question.is_open, question.is_listed = True, False
    if asker is None:
        call.first = question
        return _start(call)
    if asker.answers is not None:
        asker._list()
    if call.too_deep is None and not call.has_room_at(question.level):
        call.too_deep = question
    if call.too_deep is not None:
        raise _TooDeep
    try:
        return _run(question)
    except _TooDeep:
        if question.level != call.restart_level:
            raise
    return _drive(question)


def _new_call(context: Uniquer) -> Call:
    call = Call.__new__(Call)
    call.set_up(context)
    call.listed = call.error = call.too_deep = call.lineage = call.latest_refusal = None
    call.restart_level, call.deepest_level = _RESTART_LEVEL, _DEEPEST_LEVEL
    call.tested_level = _UNTESTED_LEVELS
    return call


def _start(call: Call) -> Any:
    try:
        result = run_locked(call, _answer)
    finally:
        call.owner._question = call.first = None
        if call.listed is not None:
            # These have failed or stored nothing, and would stay among the dependents for good.
            for question in call.listed:
                if question.is_open:
                    question.take_back()
        error, call.error = call.error, None
    if error is not None:
        raise error
    return result


def _answer(call: Call) -> Any:
    context = call.owner
    try:
        ASKING.add(context)
        call._is_calling_out = True
        return _run(call.first)
    except Exception as error:
        if call.has_changes():
            raise
        # With nothing to undo, the answers on the way stay, so that the next failure is quick.
        call.error = error
        return None
    finally:
        ASKING.discard(context)
        if context._dependents and call in context._dependents:
            forget(context, [call])


def _drive(first: Question) -> Any:
    """Answers the question that was too deep, and then its chain of askers, up to `first`."""
    call = first.call
    current, call.too_deep = call.too_deep, None
    assert current is not None
    limit: LimitError | None = None
    while True:
        current.level, asker = call.restart_level, current.asker
        try:
            if limit is not None:  # It ends them all, with no need to run them again.
                _fail(current, limit.with_traceback(None))
                raise limit
            result = _run(current)
            if current is first:
                return result
        except _TooDeep:
            assert call.too_deep is not None
            current, call.too_deep = call.too_deep, None
            continue
        except Exception as error:  # The asker meets it when it asks again.
            if current is first:
                raise
            limit = error if isinstance(error, LimitError) else None
        assert asker is not None
        current = asker


def _run(question: Question) -> Any:
    call, answers = question.call, question.answers
    context, outer = question.context, question.context._question
    question.found = ()
    try:
        context._question = question
        result = question.rule(*question.arguments)
    except Exception as error:
        if call.too_deep is None:
            _fail(question, error)
            raise
    finally:
        context._question = outer
    if call.too_deep is not None:  # The rule has caught `_TooDeep`.
        raise _TooDeep
    _pass_up(question, question.asker)
    if answers is not None or question.found:
        transaction: Transaction = context._transaction
        if question.sources is not None or question.found or not _is_unchanged_call(transaction):
            transaction.undo.append(question)
        _store(question, result)
    return result


def _is_unchanged_call(transaction: Transaction) -> bool:
    """Then a final answer stays true even if the call fails, and needs no step to undo it."""
    return type(transaction) is Call and transaction.has_done_nothing()


def _store(question: Question, result: object) -> None:
    question._close()
    if question.answers is not None:
        question.answers.store(question.key, result, question)
    for others, found in question.found:
        for key, it in found.items():
            others.store(key, it, question)


def _fail(question: Question, error: Exception) -> None:
    question._list()
    question.error = (error, error.__traceback__)
    _pass_up(question, question.asker)


def _pass_up(question: Question, asker: Question | None) -> None:
    if asker is not None:
        asker.cycle_depth = min(asker.cycle_depth, question.cycle_depth)
        if question.sources:
            asker.depend_on(question)
