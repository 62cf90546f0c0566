cimport cython

from typestore.data.placing cimport Order, Sum, reordered, smallest, tag_then_union
from typestore.layout.base cimport Layout
from typestore.layout.built_in cimport member_at
from typestore.layout.measures cimport Bytes, Measure
from typestore.layout.measuring cimport Rule, finish_struct, moved, new_measure, niche_at, round_up

cdef class RefRule(Rule):
    cpdef tuple parts(self, t)
    @cython.locals(pointer=Measure, found=Measure)
    cpdef measure(self, t, list parts, layout)

cdef class RecordRule(Rule):
    cpdef tuple parts(self, t)

cdef class StructRule(RecordRule):
    @cython.locals(order=Order, found=Measure, lender=Measure, align=Bytes, pack=Bytes)
    cpdef measure(self, t, list parts, layout)
    cpdef tuple fields(self, t)

cdef class UnionRule(RecordRule):
    pass

cdef class EnumRule(Rule):
    cdef object _integer

    @cython.locals(types=list, fields=tuple)
    cpdef tuple parts(self, t)

@cython.locals(start=Py_ssize_t)
cdef list _by_variant(t, list parts)
cdef Sum _sum(t, list variants, list parts, layout)
cdef dict _known(Measure found)
@cython.locals(part=Measure, at=Py_ssize_t, members=list)
cdef tuple _members(tuple fields, list parts, offsets, Bytes pack)
