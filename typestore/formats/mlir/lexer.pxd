from typestore.formats.scanner cimport Lexicon, Scanner

cpdef Scanner scan(str text)

cdef class _MlirScanner(Scanner):
    cpdef str take_string(self, what)
    cpdef bint at_unsigned(self) except -1
    cpdef take_unsigned(self, what, lowest, highest)
