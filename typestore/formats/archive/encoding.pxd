cimport cython

from typestore.engine.snapshot cimport Snapshot
from typestore.engine.storage cimport key_children, keying_of, shape_of
from typestore.types.structs cimport field_names_of

@cython.final
cdef class _Graph:
    cdef dict _numbers, shapes
    cdef list words

    cdef number_of(self, tuple shape)
    cdef add_children(self, tuple children)
    cdef add_body(self, body)

@cython.locals(snapshot=Snapshot, graph=_Graph)
cpdef tuple encode(context, target)
