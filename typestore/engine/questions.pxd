cimport cython

from typestore.engine.locking cimport CountingLock, is_held
from typestore.engine.storage cimport Storage, note_unsettled
from typestore.engine.transaction cimport Transaction, run_locked
from typestore.engine.uniquer cimport Uniquer

cdef int _RESTART_LEVEL, _DEEPEST_LEVEL, _UNTESTED_LEVELS
cdef set ASKING
cdef object _MISSING

cdef class Scope:
    cdef public object _key

@cython.final
cdef class Answers:
    cdef readonly Uniquer context
    cdef readonly dict final, provisional, running
    cdef public list dropped

    cpdef get(self, key, default=*)
    @cython.locals(transaction=Transaction)
    cpdef settle(self, key, value)
    cdef store(self, key, value, Question question)
    cdef drop(self, key)

@cython.final
cdef class Call(Transaction):
    cdef Question first
    cdef list listed
    cdef public object lineage, latest_refusal
    cdef object too_deep, error
    cdef int restart_level, deepest_level, tested_level

    cdef bint has_room_at(self, int level) except -1

@cython.final
cdef class Question:
    cdef Uniquer context
    cdef readonly Call call
    cdef readonly Question asker
    cdef readonly object key, rule
    cdef readonly tuple arguments
    cdef readonly Py_ssize_t depth, level, cycle_depth
    cdef Answers answers
    cdef set sources
    cdef public tuple found
    cdef tuple error
    cdef bint is_open, is_listed

    cpdef depend_on(self, source)
    cpdef take_back(self)
    @cython.locals(answers=Answers, dependents=dict, others=set)
    cdef _drop(self)
    cdef _list(self)
    @cython.locals(answers=Answers)
    cdef _close(self)

@cython.final
cdef class Remembered:
    cdef object _rule
    cdef dict __dict__

cpdef Answers answers_of(Uniquer context, job)
cpdef Answers answers_about(Storage node, job)
@cython.locals(context=Uniquer)
cpdef ask(Answers answers, key, rule, tuple arguments)
@cython.locals(asker=Question, earlier=Question)
cpdef ask_locked(Answers answers, key, rule, tuple arguments)
@cython.locals(counting=CountingLock)
cpdef atomically(Uniquer context, function, tuple arguments=*)
cpdef Question running(Uniquer context)
cdef _asked_again(Question asker, Question earlier)
@cython.locals(call=Call)
cdef Call _new_call(Uniquer context)
@cython.locals(question=Question)
cdef _start(Call call)
@cython.locals(context=Uniquer)
cpdef _answer(Call call)
@cython.locals(asker=Question, question=Question, call=Call)
cdef _put(Uniquer context, Answers answers, key, rule, tuple arguments)
@cython.locals(call=Call, current=Question)
cdef _drive(Question first)
@cython.locals(call=Call, context=Uniquer, answers=Answers, transaction=Transaction)
cdef _run(Question question)
cdef bint _is_unchanged_call(Transaction transaction) except -1
@cython.locals(others=Answers)
cdef _store(Question question, result)
cdef _fail(Question question, error)
cdef _pass_up(Question question, Question asker)
