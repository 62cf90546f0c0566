cimport cython
from libc.stdint cimport int64_t

from typestore.engine.questions cimport Answers, answers_about, ask
from typestore.types.types cimport Type
from typestore.values.memory cimport Memory
from typestore.values.plans cimport Frame, Part, Plan, enter, most_objects, path_in

cdef int SCALAR, OPAQUE, ARRAY, ENUM, MATRIX
cdef object _ENTERED, _FARTHEST, make_plan

cpdef unpack_value(layout, t, data, offset, count)
@cython.locals(answers=Answers)
cpdef Plan find_plan(t, layout)
@cython.locals(memory=Memory, unpacker=_Unpacker, start=int64_t, tail_count=int64_t)
cpdef unpack_planned(Plan plan, data, offset, count, root)
@cython.locals(
    tail=Part, element=Part, tail_count=int64_t, objects=int64_t, limit=int64_t, each=int64_t
)
cdef int64_t _admit(Plan plan, int64_t room, count, root) except -1

@cython.final
cdef class _Unpacker:
    cdef Memory memory
    cdef object root
    cdef Frame frame
    cdef int64_t tail_count

    cdef run(self, Plan plan, int64_t offset)
    @cython.locals(frame=Frame, part=Part)
    cdef loop(self, Plan plan, int64_t offset)
    @cython.locals(variant=Plan, is_tail=bint, count=Py_ssize_t, items=object)
    cdef take(self, Plan plan, int64_t offset, bint is_open)
    cdef scalar(self, Plan plan, int64_t offset)
    @cython.locals(found=Plan, tag=Part)
    cdef Plan variant(self, Plan plan, int64_t offset)
    @cython.locals(frame=Frame)
    cdef bint leave_member(self) except -1

cdef _keep(Frame frame, Part part, value)
cdef _finished(Plan plan, items)
