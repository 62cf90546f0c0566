cimport cython

from typestore.core.types cimport Type

@cython.locals(child=Type, position=Py_ssize_t)
cpdef check_children(context, tuple children, int role)

cpdef as_integer(value, what)

@cython.locals(plain=str)
cpdef str as_name(name)
