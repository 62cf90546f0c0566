cimport cython

from typestore.engine.storage cimport Storage, state_of

cdef int DECLARED

@cython.final
cdef class Snapshot:
    cdef readonly list named, distinct, table, with_bodies
    cdef dict _declared

    cpdef int state_of(self, Storage node) except -1
    @cython.locals(node=Storage)
    cdef _note_declared(self, list nodes)
