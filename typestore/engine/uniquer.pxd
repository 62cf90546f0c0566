cimport cython

from typestore.engine.storage cimport Storage, new_node
from typestore.engine.table cimport Table

cdef int BY_CONTENT, BY_FIELDS, BY_NAME, DECLARED, DEFINED

cdef class Uniquer:
    cdef readonly Table _table
    cdef readonly dict _named, _families, _caches, _answers, _dependents
    cdef readonly object _lock
    cdef public object _transaction, _question
    cdef public bint _has_user_kinds
    cdef Py_ssize_t _end_of_names
    cdef object __weakref__

@cython.locals(owner=Uniquer)
cpdef _after_fork()

cpdef find(Uniquer owner, kind, label, bint flag, children)

@cython.locals(node=Storage)
cpdef add(Uniquer owner, type kind, label, bint flag, tuple children, int roles)

cpdef find_like(Uniquer owner, Storage node, children)
cpdef get_like(Uniquer owner, Storage node, children)

@cython.locals(owner=Uniquer)
cpdef store_body(Storage node, int state, label, bint flag, tuple children)

cpdef lock_of(Uniquer owner)
cpdef bint has_user_kinds(Uniquer owner) except -1
@cython.locals(node=Storage)
cpdef list keyed_by_table(Uniquer owner)
