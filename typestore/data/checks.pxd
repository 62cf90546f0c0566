cimport cython

from typestore.types.types cimport FunctionType, SpecialType, Type

@cython.locals(pairs=tuple, names=set, unnamed=Py_ssize_t, position=Py_ssize_t)
cdef check_fields(fields, owner, variant)
@cython.locals(pairs=tuple, names=set, position=Py_ssize_t)
cpdef check_variants(variants)
