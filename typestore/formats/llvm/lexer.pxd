cimport cython

from typestore.formats.scanner cimport Lexicon, Scanner

cpdef LlvmScanner scan(str text)

cdef class LlvmScanner(Scanner):
    cpdef bint at_string(self) except -1
    cpdef bint at_name(self, Py_UCS4 sigil) except -1
    cpdef bint at_word(self) except -1
    cpdef bint at_unsigned(self) except -1
    cpdef str take_string(self, what)
    cpdef str take_name(self)
    cpdef take_unsigned(self, what, lowest, highest)
    @cython.locals(depth=Py_ssize_t, offset=Py_ssize_t)
    cpdef skip_group(self)
    cdef str _unescape(self, str text)
