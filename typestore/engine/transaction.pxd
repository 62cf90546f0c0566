cimport cython

from typestore.engine.locking cimport CountingLock
from typestore.engine.storage cimport Storage
from typestore.engine.table cimport current_thread
from typestore.engine.uniquer cimport Uniquer, store_body

cdef int BY_NAME, DECLARED, DROPPED, PENDING

@cython.locals(counting=CountingLock)
cpdef run(Transaction transaction, plan)
cpdef run_locked(Transaction transaction, plan)
@cython.locals(transaction=Transaction)
cpdef Transaction joinable(Uniquer owner)

cdef class Transaction:
    cdef readonly Uniquer owner
    cdef public unsigned long thread
    cdef public list undo
    cdef readonly Transaction _outer
    cdef dict _hidden, _unverified
    cdef set _dropped
    cdef Py_ssize_t _mark
    cdef unsigned int _depth, _lowest_depth
    cdef public bint _is_calling_out, is_between_calls
    cdef bint _is_decided

    cdef set_up(self, Uniquer owner)
    @cython.locals(published=dict, hidden=dict, level=Transaction)
    cpdef lookup(self, family, key)
    @cython.locals(published=dict, hidden=dict)
    cpdef enter(self, family, key, Storage new)
    cpdef hide(self, Storage new)
    cpdef verify_later(self, Storage node)
    @cython.locals(level=Transaction)
    cpdef list shared_with_caller(self, family)
    cpdef publish(self, Storage node, int state, label, bint flag, tuple children)
    cdef bint has_done_nothing(self) except -1
    cpdef bint may_use(self, Storage node) except -1

    cdef dict _hidden_of(self, family)
    cdef _refuse_if_interrupting(self, Storage node)
    @cython.locals(outer=Transaction)
    cpdef _prepare(self)
    cdef _verify_nodes(self)
    @cython.locals(
        joined=Transaction, depth=cython.uint, hidden=dict, node=Storage, restorer=_Restorer
    )
    cpdef _commit(self)
    @cython.locals(node=Storage)
    cpdef _abandon(self)

@cython.final
cdef class _Restorer:
    cdef Storage node
    cdef object _label
    cdef tuple _children
    cdef unsigned int _flag, _depth

@cython.locals(made=_Restorer)
cdef _Restorer _restorer_of(Storage node)
