cimport cython

from typestore.engine.publishing cimport publish
from typestore.engine.storage cimport state_of
from typestore.engine.transaction cimport Transaction
from typestore.support.arguments cimport as_tuple
from typestore.types.checks cimport check_children, check_held
from typestore.types.types cimport SequenceType, Type

cdef int BY_CONTENT, BY_NAME, DECLARED, DEFINED, OPAQUE, FIELD, VALUE
cdef tuple _STATES

@cython.final
cdef class StructType(Type):
    cdef public dict _field_names

@cython.locals(struct=StructType)
cpdef StructType new_struct(context, name, tuple body, bint packed, int state)

cpdef tuple stored_inline(Type t)
cpdef dict field_names_of(StructType struct)
cpdef define_body(Transaction transaction, StructType struct, tuple body, bint packed)
cpdef add_field_names(Transaction transaction, StructType struct, dict names)
cdef bint _mutate(Transaction transaction, StructType struct, tuple body, bint packed) except -1
