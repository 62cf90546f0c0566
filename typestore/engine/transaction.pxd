cimport cython

from typestore.engine.storage cimport Storage
from typestore.engine.uniquer cimport Uniquer, store_body

cdef int BY_FIELDS, DECLARED, PENDING

@cython.locals(owner=Uniquer, is_decided=bint)
cpdef run(Transaction transaction, plan)

cdef class Transaction:
    cdef readonly Uniquer owner
    cdef public object thread
    cdef public list undo
    cdef Transaction _outer
    cdef dict _hidden
    cdef list _pending, _unverified
    cdef Py_ssize_t _mark
    cdef unsigned int _depth, _lowest_depth
    cdef public bint _is_calling_out

    @cython.locals(published=dict, hidden=dict, level=Transaction)
    cpdef lookup(self, family, key)
    @cython.locals(published=dict, hidden=dict)
    cpdef enter(self, family, key, Storage new)
    cpdef publish(self, Storage node, int state, label, bint flag, tuple children)
    cpdef bint may_use(self, Storage node) except -1

    cdef _refuse_if_interrupting(self, Storage node)
    @cython.locals(outer=Transaction)
    cdef _prepare(self)
    cdef _verify_nodes(self)
    @cython.locals(joined=Transaction, depth=cython.uint, families=dict, hidden=dict, node=Storage)
    cdef _commit(self)
    @cython.locals(node=Storage)
    cdef _abandon(self)
