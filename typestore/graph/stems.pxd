cimport cython

@cython.locals(stem=str)
cpdef stem_of(str name)

@cython.locals(end=Py_ssize_t, at=Py_ssize_t, character=Py_UCS4)
cdef str _without_suffixes(str name)
