"""The compiled build's `measures.py`. It exists because Cython ignores `no_gc` in a .pxd file."""

cimport cython


@cython.final
@cython.no_gc
cdef class Niche:
    pass


@cython.final
@cython.no_gc
cdef class Measure:
    pass
