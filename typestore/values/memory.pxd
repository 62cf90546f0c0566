cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

@cython.final
cdef class Word:
    cdef int bits, width, fraction_bits
    cdef bint is_big_endian, is_signed, is_boolean
    cdef uint64_t low, span, misaligned

cdef struct Member:
    PyObject* key
    PyObject* inner
    bint is_word
    int64_t offset

@cython.final
cdef class Block:
    # The tuple keeps alive what the array points at.
    cdef tuple _kept
    cdef Member* members
    cdef object form
    cdef dict blank
    cdef Py_ssize_t count
    cdef int64_t stride
    cdef bint is_bytes

@cython.final
cdef class Memory:
    cdef readonly int64_t size
    cdef unsigned char* _start
    cdef bytes _owned
    cdef Py_buffer _viewed

    cdef int view(self, data) except -1
    cdef void release(self) noexcept
    cdef int resize(self, int64_t size) except -1
    cdef bytes packed(self)
    cpdef bytes get_bytes(self, int64_t offset, int64_t length)
    cpdef set_bytes(self, int64_t offset, data)
    cdef read(self, Word word, int64_t offset)
    cdef bint write(self, Word word, int64_t offset, value) except -1
    cdef read_block(self, Block block, int64_t start, Py_ssize_t count)
    cdef bint write_block(self, Block block, int64_t start, Py_ssize_t count, value) except -1
