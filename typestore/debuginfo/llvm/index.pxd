cimport cython

from typestore.debuginfo.llvm.metadata cimport NodeReader
from typestore.debuginfo.records cimport Record
from typestore.formats.llvm.lexer cimport LlvmScanner, scan
from typestore.formats.llvm.skipping cimport skip_metadata_node

@cython.final
cdef class LazyNode:
    cdef _Index _index
    cdef Py_ssize_t _start
    cdef str _kind
    cdef dict _fields

cdef class _Index(NodeReader):
    cdef object _starts_in_order
    cdef dict _other_starts, _nodes
    cdef list _candidates
    cdef Py_ssize_t _next_composite, _next_typedef

    cpdef reference(self)
    cdef str kind_at(self, Py_ssize_t start)
    cdef Record record_at(self, Py_ssize_t start)
    cdef _go_to_node(self, Py_ssize_t start)
    cdef _node_at(self, start)
    cdef Py_ssize_t _start_of(self, number) except -2
    cdef _note_start(self, number, Py_ssize_t start)
    cdef Py_ssize_t _find(self, str word, Py_ssize_t start) except -1
