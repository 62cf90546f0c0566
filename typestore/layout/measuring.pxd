cimport cython

from typestore.layout.measures cimport Bytes, Measure, Niche

cdef Bytes _LIMIT

@cython.locals(made=Niche)
cpdef Niche niche_at(Bytes offset, Bytes size, values)
@cython.locals(made=Niche)
cpdef Niche moved(Niche niche, Bytes distance)

cdef class Rule:
    cpdef tuple parts(self, t)
    cpdef measure(self, t, list parts, layout)
    cpdef tuple fields(self, t)

@cython.locals(made=Measure)
cpdef Measure new_measure(Bytes store, Bytes abi, Bytes preferred)
@cython.locals(made=Measure)
cpdef Measure measure_of_bits(bits, Bytes abi, Bytes preferred)
@cython.locals(store=object)
cpdef bits_of(Measure found)
cpdef Measure resize(Measure found, Bytes store, Bytes abi, Bytes preferred)
cpdef Bytes round_up(Bytes size, Bytes align) noexcept

@cython.locals(
    made=Measure, part=Measure, offsets=list, end=Bytes, largest=Bytes, align=Bytes,
    count=Py_ssize_t, turn=Py_ssize_t, at=Py_ssize_t,
)
cpdef Measure place(list parts, list order, Bytes start, Bytes pack, aligns)

@cython.locals(early=Niche, late=Niche, niche=Niche, part=Measure, at=Py_ssize_t)
cpdef Niche best_niche(list parts, offsets, Bytes size)
cpdef bint is_better_late(Niche early, Niche late, Bytes size) except -1
cpdef Measure finish_struct(Measure found, list parts, Bytes store, Bytes abi, Bytes preferred)
@cython.locals(made=Measure, stride=object)
cpdef Measure array_of(Measure element, count)
