from typestore.layout.measurer cimport Measurer, is_plain
from typestore.layout.measures cimport Measure

cdef object _pack_value, _unpack_value

cdef class Layout(Measurer):
    cdef object __weakref__

    cdef _scale(self, t, Measure found, vscale)
