cimport cython

from typestore.types.types cimport Type

@cython.locals(child=Type, position=Py_ssize_t)
cpdef check_children(context, tuple children, int role, Py_ssize_t start=*)
