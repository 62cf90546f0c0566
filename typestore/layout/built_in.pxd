cimport cython

from typestore.engine.storage cimport shape_of, state_of
from typestore.layout.measures cimport Bytes, Measure
from typestore.layout.measuring cimport (
    array_of, bits_of, finish_struct, measure_of_bits, niche_at, place, round_up,
)
from typestore.types.structs cimport StructType, field_names_of
from typestore.types.types cimport ArrayType, Type

cdef int DEFINED

@cython.locals(found=Measure)
cpdef measure_built_in(Type t, list parts, specification)
@cython.locals(found=Measure, least_abi=Bytes, least_preferred=Bytes, abi=Bytes)
cpdef Measure measure_struct(list parts, list order, Bytes pack, specification)
cdef bint _are_like_vectors(fields) except -1
cdef Measure _integer(bits, specification)
cdef Measure _pointer(address_space, specification)
@cython.locals(found=Measure)
cdef Measure _by_exact_size(bits, table, bint is_scalable)
cpdef member_at(name, t, offset, size, align)
@cython.locals(known=dict)
cpdef describe_built_in(Type t, Measure whole, list parts, stride, scale)
@cython.locals(names=dict, members=list, part=Measure)
cdef tuple _members(StructType t, Measure whole, list parts, scale)
