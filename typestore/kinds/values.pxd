cimport cython

from typestore.types.types cimport Type

cdef Py_ssize_t _MAX_DEPTH, _MAX_PARTS
cdef object _REFUSED

@cython.final
cdef class Checker:
    cdef object _context, _culprit
    cdef Py_ssize_t _parts
    cdef list _path
    cdef readonly list children

    cpdef tuple check_key(self, tuple given, kind)
    cpdef check_body(self, body, Type owner)
    @cython.locals(node=Type)
    cdef _plain(self, value, Py_ssize_t depth)
    @cython.locals(at=Py_ssize_t, changed=list)
    cdef _plain_items(self, tuple items, Py_ssize_t start, Py_ssize_t depth)
    cdef _refuse(self, value)
