cimport cython
from libc.stdint cimport int64_t

from typestore.engine.questions cimport Scope, answers_about
from typestore.types.types cimport Type
from typestore.values.memory cimport Memory
from typestore.values.plans cimport Frame, Part, Plan, enter, most_objects, path_in

cdef int SCALAR, OPAQUE, ARRAY, ENUM, MATRIX
cdef object _ENTERED, plan_of

cpdef unpack_value(Scope layout, t, data, offset, count)
cpdef Plan find_plan(t, Scope layout)
@cython.locals(unpacker=_Unpacker)
cpdef unpack_planned(Plan plan, data, offset, count, root)

@cython.final
cdef class _Unpacker(Memory):
    cdef object root
    cdef Frame frame
    cdef int64_t tail_count

    @cython.locals(start=int64_t, room=int64_t, objects=int64_t, limit=int64_t, each=int64_t, tail=Part)
    cdef int64_t admit(self, Plan plan, offset, count) except -1
    @cython.locals(frame=Frame, part=Part)
    cdef run(self, Plan plan, int64_t offset)
    @cython.locals(variant=Plan, is_tail=bint, count=Py_ssize_t, items=object)
    cdef take(self, Plan plan, int64_t offset, bint is_open)
    cdef scalar(self, Plan plan, int64_t offset)
    @cython.locals(found=Plan, tag=Part)
    cdef Plan variant(self, Plan plan, int64_t offset)
    @cython.locals(frame=Frame)
    cdef bint leave_member(self) except -1

cdef _keep(Frame frame, Part part, value)
cdef _finished(Plan plan, items)
