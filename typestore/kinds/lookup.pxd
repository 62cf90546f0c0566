cimport cython

from typestore.engine.storage cimport Storage
from typestore.engine.uniquer cimport Uniquer

cdef object _TRUE, _FALSE, _NO_KEY
cdef int _QUICK_DEPTH

cdef class Lookup(type):
    pass

@cython.locals(owner=Uniquer, family=dict)
cdef _find(kind, tuple given)

@cython.locals(given=list, used=Py_ssize_t)
cdef tuple _bound(tuple parameters, dict defaults, tuple arguments, dict keywords)
cpdef tuple key_of(tuple values, int depth)
cdef bint _is_own_key(value) except -1
cdef _key_of_one(value, int depth)
