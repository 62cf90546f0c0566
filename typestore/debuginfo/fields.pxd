cimport cython

from typestore.support.arguments cimport as_name
from typestore.types.node cimport Node

cdef dict _CLASS_OF_FORM, _ORDERS
cdef set _KNOWN_NAMES

@cython.locals(shape=list, children=list)
cpdef tuple pack(kind, fields)

@cython.locals(fields=dict, at=Py_ssize_t)
cpdef dict unpack(tuple shape, children)

@cython.locals(names=tuple, forms=tuple, values=tuple, at=Py_ssize_t)
cpdef check_shape(tuple shape, Py_ssize_t child_count)

cdef list _in_order(tuple names)
cdef bint _are_names(kind, tuple names) except -1
cdef bint _is_identifier(name) except -1
