cimport cython

from typestore.core.types cimport Type

cdef Py_ssize_t _MAX_DEPTH
cdef tuple _GENERATORS

@cython.final
cdef class Scanner:
    cdef readonly str text, token
    cdef public Py_ssize_t start, end
    cdef readonly Py_ssize_t previous_end
    cdef object _match
    cdef frozenset _common

    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, limit=Py_ssize_t, word=str)
    cpdef str advance(self)
    cpdef seek(self, Py_ssize_t offset)
    cpdef bint accept(self, str token) except -1
    cpdef expect(self, str token, purpose)
    cpdef check_role(self, Type child, int role, start, position)

@cython.locals(waiting=list, height=Py_ssize_t, tallest=Py_ssize_t)
cpdef read_nested(Scanner scanner, begin, extend=*)
