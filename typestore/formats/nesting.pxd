cimport cython

from typestore.formats.scanner cimport Scanner

cdef Py_ssize_t _MAX_DEPTH

cdef class Construct:
    cdef Py_ssize_t tallest

    cpdef open(self)
    cpdef take(self, part)

cdef class NestedReader:
    cdef public Scanner scanner

    cpdef begin(self)
    cdef extend(self, value)
    @cython.locals(waiting=list, height=Py_ssize_t, depth=Py_ssize_t, construct=Construct)
    cpdef read_value(self)
    cpdef read_parts(self, Construct construct)
    @cython.final
    cdef int _check_depth(self, Py_ssize_t depth) except -1
