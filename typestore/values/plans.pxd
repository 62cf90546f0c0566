cimport cython
from libc.stdint cimport int64_t

from typestore.values.memory cimport Block, Word

@cython.final
cdef class Plan:
    cdef readonly int kind
    cdef readonly object type
    cdef readonly int64_t size, stored
    cdef public int64_t object_count, count, stride, levels
    cdef public tuple parts
    cdef public Part tail, tag
    cdef public Plan default
    cdef public Word word
    cdef public Block block
    cdef public dict keys, choices, by_tag
    cdef public object scalar, tags, name, tag_value, required_at
    cdef public bint is_required, has_matrix, is_bytes, is_union, is_tuple, is_complex

@cython.final
cdef class Part:
    cdef readonly Plan plan
    cdef Word word
    cdef readonly int64_t offset
    cdef readonly object key
    cdef readonly bint is_anonymous
    cdef public bint is_last

@cython.final
cdef class Frame:
    cdef Frame outer
    cdef Plan plan
    cdef int64_t offset
    cdef object items, path
    cdef Py_ssize_t at, count
    cdef bint is_open

@cython.locals(frame=Frame)
cpdef Frame enter(Frame outer, Plan plan, int64_t offset, items, Py_ssize_t count, bint is_open)
@cython.locals(unknown=list)
cpdef path_in(Frame frame, root)
cpdef step_into(Part part, path)
cpdef int64_t most_objects(int64_t size) noexcept
