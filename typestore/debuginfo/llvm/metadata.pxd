cimport cython

from typestore.debuginfo.records cimport Record
from typestore.formats.llvm.lexer cimport LlvmScanner
from typestore.formats.llvm.skipping cimport skip_typed_constant
from typestore.formats.nesting cimport Construct, NestedReader
from typestore.formats.scanner cimport Scanner

cdef dict _KEYWORDS
cdef str TUPLE

@cython.final
cdef class _Unkept:
    cdef readonly str text

cdef class NodeReader(NestedReader):
    cdef LlvmScanner tokens
    cdef list records
    cdef bint at_operands
    cdef dict _names, _words

    cpdef reference(self)
    cpdef take_number(self)
    cdef read_node(self, Record record)
    cdef str name(self, str text)
    cpdef begin(self)
    cdef _flags(self, str first, Py_ssize_t start)
    cdef bint _is_flag(self, str token) except -1

cdef class _Node(Construct):
    cdef NodeReader _reader
    cdef Scanner _scanner
    cdef Record _record
    cdef str _name, _closer
    cdef bint _is_listed

    cpdef open(self)
    cpdef take(self, part)
    cdef _open_fields(self)
    cdef _next_field(self)
    cdef _close(self)

cdef class _Operands(_Node):
    cpdef open(self)

cdef class ModuleMetadata(NodeReader):
    cdef dict _numbered

    cpdef reference(self)
    @cython.locals(record=Record)
    cpdef read_entity(self)

cdef bint _is_string(str token) except -1
@cython.locals(digits=str)
cdef bint _is_integer(str token) except -1
