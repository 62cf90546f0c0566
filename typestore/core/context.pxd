cimport cython

from typestore.core.checks cimport as_integer, as_name, check_children
from typestore.core.locking cimport can_skip
from typestore.core.primitives cimport Primitives
from typestore.core.structs cimport StructType, new_struct
from typestore.core.types cimport ArrayType, FunctionType, PointerType, TargetType, Type, VectorType

cdef int DECLARED, DEFINED, OPAQUE, FIELD
cdef object _PACKED, _POINTER, _ARRAY, _VECTOR, _FUNCTION, _TARGET

@cython.final
cdef class Context(Primitives):
    cdef object _ptr, _structs

    cdef _find(self, key)
    cdef StructType _enter(self, StructType new)
