cimport cython
from cpython.object cimport PyObject

cpdef id_of(key)

cdef struct Entry:
    PyObject* key
    PyObject* value

@cython.final
cdef class IdentityMap:
    cdef Entry first[16]
    cdef Entry* entries
    cdef size_t mask, used

    cpdef get(self, key)
    cdef int put(self, key, value) except -1
    cdef int _grow(self) except -1
