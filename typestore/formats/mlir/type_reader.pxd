cimport cython

from typestore.formats.scanner cimport Scanner, read_nested

@cython.final
cdef class TypeReader:
    cdef readonly dict structs
    cdef object _transaction, _context, _aliases
    cdef Scanner _scanner
    cdef dict _first_met_at
    cdef set _enclosing
    cdef bint _short_form_allowed

    @cython.locals(token=str)
    cpdef _begin(self)
    cdef _dialect_type(self, str keyword, bint may_have_body)
    cdef bint _is_before_bracket(self) except -1
    cdef _struct(self, start)
