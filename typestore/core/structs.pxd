cimport cython

from typestore.core.checks cimport check_children
from typestore.core.locking cimport can_skip
from typestore.core.types cimport Type
from typestore.core.uniquer cimport Uniquer

cdef int DECLARED, DEFINED, OPAQUE, FIELD, VALUE
cdef tuple _STATES

@cython.final
cdef class StructType(Type):
    cdef readonly str _name
    cdef public dict _field_names

@cython.locals(owner=Uniquer)
cdef bint _mutate(StructType struct, tuple body, bint packed) except -1

cdef _publish(Uniquer owner, StructType struct, tuple body, bint packed)

@cython.locals(struct=StructType)
cpdef StructType new_struct(context, name, tuple body, bint packed, int state)
