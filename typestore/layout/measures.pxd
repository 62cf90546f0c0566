cimport cython

ctypedef long long Bytes

@cython.final
cdef class Niche:
    cdef readonly Bytes offset, size
    cdef readonly object values, spare

@cython.final
cdef class Measure:
    cdef readonly Bytes store, alloc, abi, preferred
    cdef public Bytes extent
    cdef public unsigned char unused_bits, open_end
    cdef public bint is_scalable, is_inhabited, is_from_layout
    cdef public tuple offsets
    cdef public Niche niche
    cdef public object struct_layout
