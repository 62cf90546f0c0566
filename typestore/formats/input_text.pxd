cimport cython

cdef tuple _TEXT_CLASSES

cpdef check_input_length(length)
@cython.locals(text=str)
cpdef str decode(given)
