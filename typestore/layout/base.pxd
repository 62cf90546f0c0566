cimport cython

from typestore.types.types cimport Type
from typestore.engine.memos cimport answers_about
from typestore.layout.measuring cimport Measure, align_to

cdef object TOO_MANY_BYTES

cdef class Layout:
    cdef public object _text, _key
    cdef object __weakref__

    @cython.locals(found=Measure)
    cdef Measure _measure(self, t)
    cdef _scale(self, t, Measure found, vscale)

cpdef field_size(Layout layout, field)
