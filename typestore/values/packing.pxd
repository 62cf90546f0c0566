cimport cython
from libc.stdint cimport int64_t

from typestore.values.memory cimport Memory, Word
from typestore.values.plans cimport Frame, Part, Plan, enter, most_objects, path_in
from typestore.values.unpacking cimport find_plan

cdef int SCALAR, OPAQUE, ARRAY, ENUM, MATRIX
cdef int64_t MAX_BYTES
cdef object _LEFT_OUT, Copy

cpdef bytes pack_value(layout, t, value)
@cython.locals(memory=Memory, packer=_Packer)
cpdef bytes pack_planned(Plan plan, value, symbol_class, symbols)

@cython.final
cdef class _Packer:
    cdef Memory memory
    cdef object root, symbol_class, symbols, shared
    cdef Frame frame, union
    cdef int64_t objects

    @cython.locals(frame=Frame, part=Part, offset=int64_t)
    cdef run(self, Plan plan, value)
    cdef path(self)
    @cython.locals(variant=Plan, is_plain=bint)
    cdef put(self, Plan plan, value, int64_t offset, bint is_open)
    cdef scalar(self, Plan plan, value, int64_t offset)
    cdef put_bytes(self, data, int64_t offset)
    cdef make_room(self, Plan plan, int64_t count, int64_t offset, bint is_open)
    cdef bint is_written(self, Word word, value, int64_t offset) except -1
    cdef bint is_written_whole(self, Plan plan, value, Py_ssize_t count, int64_t offset) except -1
    @cython.locals(count=Py_ssize_t)
    cdef elements(self, Plan plan, items, int64_t offset, bint is_open)
    @cython.locals(given=Py_ssize_t, items=object)
    cdef members(self, Plan plan, value, int64_t offset, bint is_open)
    @cython.locals(parts=tuple, items=list, at=Py_ssize_t, part=Part)
    cdef list by_position(self, Plan plan, dict value)
    cdef begin(self, Plan plan, items, Py_ssize_t count, int64_t offset, bint is_open)
    cdef leave(self, Frame frame)
    @cython.locals(tag=Part, offset=int64_t)
    cdef mark(self, Plan variant, int64_t start)
