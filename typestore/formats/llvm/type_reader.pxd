cimport cython

from typestore.formats.scanner cimport Scanner, read_nested

@cython.final
cdef class TypeReader:
    cdef object _context, _resolve, _opaque_pointers, _address_spaces
    cdef Scanner _scanner
    cdef dict _leaves
