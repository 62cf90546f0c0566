cimport cython

from typestore.layout.measures cimport Bytes, Measure
from typestore.layout.measuring cimport (
    Rule, array_of, best_niche, bits_of, finish_struct, new_measure, place, round_up,
)

cdef class PointerRule(Rule):
    cpdef tuple parts(self, t)
    @cython.locals(pointer=Measure)
    cpdef measure(self, t, list parts, layout)

cdef class ArrayRule(Rule):
    @cython.locals(element=Measure, found=Measure)
    cpdef measure(self, t, list parts, layout)

cdef class RecordRule(Rule):
    cpdef tuple parts(self, t)
    @cython.locals(body=tuple, found=Measure)
    cpdef measure(self, t, list parts, layout)

@cython.locals(
    fields=tuple, field=tuple, part=Measure, found=Measure, at=Py_ssize_t, align=Bytes,
    aligns=list, is_msvc=bint,
)
cdef Measure _in_order(tuple body, list parts, model)
@cython.locals(align=Bytes)
cdef Bytes _placed_align(tuple body, Bytes natural, wanted) except -1
@cython.locals(found=Measure, at=Py_ssize_t)
cdef Measure _by_own_rules(t, list parts, model, layout)
@cython.locals(at=Py_ssize_t)
cdef tuple _placed(t, list parts, model, layout)
cdef _widest_bit_field(t, Measure part, layout)
cdef bint _may_differ_in_c(t, Measure part, model) except -1
cdef tuple _extent(t, Measure part, model)
