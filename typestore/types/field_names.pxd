cimport cython

from typestore.support.arguments cimport as_name

@cython.locals(listed=tuple, positions=dict, position=Py_ssize_t)
cpdef dict positions_of(names, Py_ssize_t field_count)
