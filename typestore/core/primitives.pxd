cimport cython

from typestore.core.checks cimport as_integer
from typestore.core.types cimport FloatType, IntegerType, SpecialType
from typestore.core.uniquer cimport Uniquer

cdef class Primitives(Uniquer):
    cdef readonly dict _floats, _specials

    @cython.locals(new=IntegerType)
    cpdef integer(self, width)
