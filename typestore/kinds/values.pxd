cimport cython

from typestore.types.types cimport Type

cdef Py_ssize_t MAX_PARTS

@cython.final
cdef class Checker:
    cdef object _context, _place
    cdef Py_ssize_t _parts
    cdef readonly list children

    @cython.locals(node=Type, items=tuple, at=Py_ssize_t)
    cdef _plain(self, value, tuple path)
