cimport cython

from typestore.core.structs cimport StructType, new_struct

@cython.final
cdef class Transaction:
    cdef readonly object context
    cdef dict _hidden, _copies, _distinct, _suffixes
    cdef Py_ssize_t _table_size
