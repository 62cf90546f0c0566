cimport cython

cpdef as_integer(value, what)
cpdef check_range(value, what, lowest, highest)
cpdef require(value, expected, what)

@cython.locals(plain=str)
cpdef str as_name(name)
cdef str _as_unusual_name(name)
@cython.locals(is_usual=bint)
cpdef tuple as_tuple(items, str what)
