cimport cython

cdef tuple _TEXT_CLASSES

cpdef check_source_length(length)
@cython.locals(text=str)
cpdef str decode(source)
