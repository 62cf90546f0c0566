from typestore.layout.base cimport Layout
from typestore.layout.measuring cimport Measure, from_parts, measure_built_in
from typestore.engine.questions cimport answers_about

cdef class DataLayout(Layout):
    cdef readonly object _specification
    cdef public object _triple

cpdef Measure measure_quickly(t, DataLayout layout)
