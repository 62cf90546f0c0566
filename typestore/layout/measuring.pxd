cimport cython

from typestore.engine.questions cimport Answers
from typestore.engine.storage cimport has_lasting_body, keying_of, shape_of
from typestore.types.structs cimport StructType, stored_inline
from typestore.types.types cimport Type

@cython.final
cdef class Measure:
    cdef readonly object bits, alloc, abi, preferred
    cdef readonly bint is_plain, is_scalable
    cdef public object extent, offsets, struct_layout, scalable_vector
    cdef public int open_end

cpdef align_to(size, alignment)

cdef int BY_FIELDS

@cython.locals(known=dict, parts=tuple, pending=list, waiting=Py_ssize_t)
cpdef Measure measure_built_in(Type root, specification, Answers answers)

@cython.locals(field=Measure)
cpdef tuple place_fields(tuple parts, bint packed, dict known)

@cython.locals(found=Measure)
cdef _struct(tuple parts, bint packed, specification, dict known)

@cython.locals(found=Measure)
cpdef from_parts(node, tuple parts, specification, dict known)
