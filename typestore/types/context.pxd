cimport cython

from typestore.engine.publishing cimport enter
from typestore.engine.transaction cimport Transaction, joinable, run
from typestore.engine.uniquer cimport add
from typestore.support.arguments cimport as_integer, as_name, as_tuple, check_range
from typestore.types.checks cimport check_children
from typestore.types.field_names cimport positions_of
from typestore.types.primitives cimport Primitives
from typestore.types.structs cimport StructType, add_field_names, new_struct, define_body
from typestore.types.types cimport (
    ArrayType, FloatType, FunctionType, IntegerType, PointerType, TargetType, Type, VectorType
)

cdef int BY_NAME, DECLARED, DEFINED, OPAQUE
cdef int ARRAY_ELEMENT, FIELD, FUNCTION, PARAMETER, RESULT, VALUE
cdef object MAX_ARRAY_COUNT

@cython.final
cdef class Context(Primitives):
    cdef object _ptr, _structs
    cdef dict _only_children

    cpdef array(self, element, count)
    cdef tuple _as_children(self, element)
    cdef bint _holds(self, Type node) except -1
    cdef _enter(self, name, int state)

cdef _readable_in_place(types, str what)
cpdef literal_of(Context context, fields, bint packed)
cdef _define_old(StructType struct, StructType like)
