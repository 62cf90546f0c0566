cimport cython

from typestore.core.checks cimport check_children
from typestore.core.types cimport Type

cdef int _DECLARED, _DEFINED, _OPAQUE, FIELD, VALUE
cdef tuple _STATES

@cython.final
cdef class StructType(Type):
    cdef readonly object _name
    cdef public object _field_names
    cdef public bint _packed
    cdef public int _state

    cdef bint _mutate(self, tuple body, bint packed) except -1

@cython.locals(struct=StructType)
cpdef StructType new_struct(context, name, tuple body, bint packed, int state)
