cimport cython

from typestore.engine.storage cimport key_children, shape_of
from typestore.graph.stems cimport stem_of
from typestore.types.structs cimport stored_inline

cdef int BY_NAME, DECLARED, DEFINED

@cython.final
cdef class _Hashes:
    cdef object _state_of
    cdef dict _outlines, _contents

    cdef outline(self, node)
    cdef content(self, struct)
    cpdef tuple _held_unless_known(self, node)
    cdef _as_part(self, root)

@cython.final
cdef class CandidateIndex:
    cdef Py_ssize_t _count
    cdef _Hashes _hashes
    cdef dict _unhashed, _hashed

    cpdef add_newest(self, dict named)
    cpdef bint has_stem(self, stem) except -1
    @cython.locals(hashes=_Hashes)
    cpdef list candidates_for(self, source, dict stems)
    @cython.locals(unhashed=dict)
    cdef _hash_new_structs(self, stem)
