from typestore.layout.base cimport Layout
from typestore.layout.measuring cimport Measure, measure

cdef class DataLayout(Layout):
    cdef readonly object _specification
