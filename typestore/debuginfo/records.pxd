cdef class Record:
    cdef public str kind
    cdef public dict fields
    cdef public Py_ssize_t start
    cdef public bint is_distinct
    cdef public list unkept

    cpdef leave_out(self, reason)
