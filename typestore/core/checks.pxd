cimport cython

from typestore.core.types cimport Type

@cython.locals(known=Type, position=Py_ssize_t)
cpdef check_children(context, tuple children, int role)

cpdef as_integer(value, what)

cpdef as_name(name)
