cimport cython

from typestore.core.types cimport Type
from typestore.core.uniquer cimport Uniquer
from typestore.layout.measuring cimport Measure, align_to, measure

cdef object TOO_MANY_BYTES

cdef class DataLayout:
    cdef readonly object _specification, _text, _key
    cdef object __weakref__

    @cython.locals(known=dict, node=Type, owner=Uniquer)
    cdef Measure _measure(self, t)
    cdef _scale(self, t, Measure found, vscale)
