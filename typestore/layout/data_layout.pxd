cimport cython

from typestore.engine.locking cimport is_held
from typestore.engine.questions cimport Answers, answers_about
from typestore.engine.storage cimport keying_of
from typestore.engine.uniquer cimport lock_of
from typestore.layout.base cimport Layout
from typestore.layout.measuring cimport Measure, from_parts, measure_built_in
from typestore.types.types cimport Type

cdef int BY_FIELDS

cdef class DataLayout(Layout):
    cdef readonly object _specification
    cdef public object _target, _triple

    @cython.locals(answers=Answers)
    cpdef Measure _measure_quickly(self, Type t)
