cimport cython

from typestore.debuginfo.fields cimport pack

@cython.final
cdef class Record:
    cdef public str kind
    cdef public dict fields
    cdef public Py_ssize_t start
    cdef public bint is_distinct
    cdef public list unkept

    cpdef leave_out(self, reason)
    cpdef list references(self)

cpdef list _plain_references(Record record)

@cython.locals(record=Record, it=Record, nodes=dict)
cpdef dict _build(list records, transaction)

@cython.locals(fields=dict)
cdef tuple _content(Record record, dict nodes)
