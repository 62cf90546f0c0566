cimport cython

from typestore.formats.llvm.lexer cimport LlvmScanner
from typestore.formats.nesting cimport NestedReader
from typestore.formats.shared_grammar cimport Array, Fields, Parameters, Target, Vector, check_role
from typestore.types.types cimport PointerType

cdef class TypeReader(NestedReader):
    cdef readonly object context, opaque_pointers, address_spaces
    cdef readonly dict aliases
    cdef LlvmScanner tokens
    cdef dict _leaves
    cdef object _ptr

    cdef resolve(self, str name, Py_ssize_t start)
    cdef bint at_body(self) except -1
    cpdef begin(self)
    @cython.locals(function=_Function)
    cdef extend(self, value)
    cdef _new_leaf(self)
    cdef _opaque_pointer(self)
    cdef _address_space(self)

cdef class Body(Fields):
    cpdef open(self)
    cdef finish(self)

cdef class _Literal(Body):
    cdef finish(self)

cdef class LlvmVector(Vector):
    cpdef open(self)

cdef class _Function(Parameters):
    cdef object result

    cpdef open(self)
    cdef finish(self, bint variadic)
