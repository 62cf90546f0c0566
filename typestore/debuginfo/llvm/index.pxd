cimport cython

from typestore.debuginfo.llvm.metadata cimport NodeReader
from typestore.debuginfo.records cimport Record
from typestore.formats.llvm.lexer cimport LlvmScanner, scan
from typestore.formats.llvm.skipping cimport skip_metadata_node

cdef class _Lister(NodeReader):
    cdef object _starts_in_order
    cdef dict _other_starts, _entries, _typedefs
    cdef Py_ssize_t _next_composite, _next_typedef

    cpdef reference(self)
    cdef Py_ssize_t start_of(self, number) except -2
    cdef _note_start(self, number, Py_ssize_t start)
    cdef Py_ssize_t _find(self, str word, Py_ssize_t start) except -1
    @cython.locals(record=Record)
    cdef _note_entries(self)

cdef class _LayoutReader(NodeReader):
    cdef _Lister _lister
    cdef dict _by_start
    cdef set _held_by_value

    cpdef reference(self)
    cpdef Record record_at(self, start)
    cdef bint _is_method(self, item) except -1
    cdef _read(self, Record record)
    cdef _go_to(self, Record record)
