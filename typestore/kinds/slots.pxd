from typestore.types.context cimport Context
from typestore.types.types cimport Type

cdef class Fields(Type):
    # Those that its class does not use are NULL.
    cdef object field0, field1, field2, field3, field4, field5
    cdef tuple later

cdef class Signature:
    cdef readonly tuple names, last_values

cpdef tuple types_if_plain(Context context, tuple key)
cpdef Fields new_type(kind, tuple key)
cpdef find(Context context, kind, tuple key)
cpdef add(Context context, Fields node, tuple key)
cpdef bint are_same(one, other) except -1
cpdef bint differ_only_in_types(Fields one, Fields other) except -1
cpdef tuple key_with_types(Context context, Fields node, list types)
cpdef class_attribute(kind, name)
