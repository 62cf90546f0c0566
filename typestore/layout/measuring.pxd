cimport cython

from typestore.core.structs cimport StructType
from typestore.core.types cimport Type

@cython.final
cdef class Measure:
    cdef readonly object bits, alloc, abi, preferred
    cdef readonly bint is_plain, is_scalable
    cdef public object offsets, struct_layout

cpdef align_to(size, alignment)

@cython.locals(found=Measure)
cpdef Measure measure(root, specification, dict known)

@cython.locals(field=Measure, found=Measure)
cdef Measure _struct(StructType node, specification, dict known)

cdef Measure _from_parts(node, specification, dict known)
