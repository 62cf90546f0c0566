cimport cython

from typestore.engine.registry cimport rebuild_as
from typestore.engine.storage cimport keying_of
from typestore.support.arguments cimport as_name
from typestore.types.transaction cimport StructTransaction

cdef int BY_FIELDS, BY_IDENTITY, DECLARED, DEFINED, OPAQUE

@cython.final
cdef class _Words:
    cdef tuple _words
    cdef Py_ssize_t _position

    cdef take(self)
    @cython.locals(count=Py_ssize_t, _=Py_ssize_t, found=list)
    cdef tuple take_nodes(self, list nodes)
    cdef bint is_used_up(self) noexcept

@cython.locals(nodes=list, shapes=list, structs=list, classes=dict)
cpdef list _build(index, _Words words, StructTransaction transaction)
