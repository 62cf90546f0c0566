cimport cython

from typestore.layout.measures cimport Bytes, Measure, Niche
from typestore.layout.measuring cimport (
    is_better_late, moved, new_measure, niche_at, place, resize, round_up,
)

@cython.final
cdef class Order:
    cdef readonly list positions
    cdef readonly Measure placed
    cdef readonly object lender

@cython.final
cdef class Sum:
    cdef readonly Measure whole
    cdef readonly list offsets, tag_values
    cdef readonly object tag_offset, tag_size, unused, lender

@cython.locals(early=Order, late=Order)
cpdef Order reordered(list parts, Bytes start, Bytes align, Bytes pack)
@cython.locals(
    part=Measure, placed=Measure, niche=Niche, made=Order, keys=list, key=tuple, rank=Bytes,
    most_aligned=Bytes, most_spare=object, at=Py_ssize_t,
)
cdef Order _with_niche(list parts, Bytes start, Bytes align, Bytes pack, bint is_late)
cdef _spare(Niche niche)
@cython.locals(part=Measure, start=Bytes)
cpdef Sum tag_then_union(list variants, values, Measure tag, is_signed)
@cython.locals(order=Order, made=Sum, own=Sum, hidden=Sum)
cpdef Sum smallest(list variants, values, align_of)
cdef bint _is_absent(Measure variant) except -1
cpdef tag_size_for(values)
@cython.locals(order=Order, part=Measure, made=Sum, room=Bytes)
cdef Sum _with_own_tag(list variants, list alone, values, align_of)
@cython.locals(
    variant=Measure, largest=Measure, niche=Niche, made=Sum, start=Bytes, host=Py_ssize_t,
    at=Py_ssize_t,
)
cdef Sum _in_niche(list variants, list present)
@cython.locals(variant=Measure, made=Sum, is_inhabited=bint, open_end=int)
cdef Sum _sum_of(list variants, Bytes size, Bytes align)
@cython.locals(variant=Measure, at=Py_ssize_t)
cdef _set_tag(Sum made, list variants, values, size, unused)
cdef _between(low, high, size)
cdef _count_of_values(size)
