cimport cython

@cython.final
cdef class Groups:
    cdef int count
    cdef int[::1] group_of, members, first, end, _place, _marked
    cdef list _touched

    @cython.locals(member=int, group=int, size=int, start=int, length=int)
    cdef _fill(self)
    @cython.locals(group=int, front=int)
    cdef void mark(self, int member)
    @cython.locals(group=int, first=int, end=int, new=int, middle=int, at=int)
    cdef void split(self)
    cdef void _put(self, int member, int place)

@cython.locals(
    blocks=Groups, cords=Groups, incoming=Groups, block=int, cord=int, at=int, node=int, edge=int
)
cpdef list refine(list labels, list parents, list positions, list children)
