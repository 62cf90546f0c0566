cimport cython

from typestore.engine.storage cimport keying_of, shape_of
from typestore.types.structs cimport StructType
from typestore.types.types cimport Type

@cython.final
cdef class Measure:
    cdef readonly object bits, alloc, abi, preferred
    cdef readonly bint is_plain, is_scalable
    cdef public object extent, offsets, struct_layout

cpdef align_to(size, alignment)

cpdef Measure measure(root, specification, memo)

@cython.locals(result=Measure, parts=tuple)
cdef Measure _measure_into(dict found, root, specification, dict known)

@cython.locals(field=Measure)
cpdef tuple place_fields(tuple parts, bint packed, dict known)

@cython.locals(found=Measure)
cdef Measure _struct(tuple parts, bint packed, specification, dict known)

cdef Measure _from_parts(node, tuple parts, specification, dict known)
