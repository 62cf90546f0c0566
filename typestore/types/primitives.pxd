from typestore.engine.uniquer cimport Uniquer, add
from typestore.support.arguments cimport as_integer
from typestore.types.types cimport FloatType, IntegerType, SpecialType

cdef class Primitives(Uniquer):
    cdef readonly dict _integers, _floats, _specials, _keywords

    cpdef integer(self, width)

cpdef dict keyword_types(Primitives context)
