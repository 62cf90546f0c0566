from typestore.layout.base cimport Layout
from typestore.layout.built_in cimport measure_built_in, measure_struct
from typestore.layout.measures cimport Bytes, Measure
from typestore.layout.measuring cimport bits_of
from typestore.types.types cimport Type

cdef class DataLayout(Layout):
    cdef readonly object _specification
    cdef public object _target, _triple

    cpdef _from_parts(self, Type t, list parts)
    cpdef Measure _place_struct(self, list parts, list order, Bytes pack)
