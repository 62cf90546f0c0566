cimport cython

from typestore.engine.snapshot cimport Snapshot
from typestore.engine.storage cimport key_children, keying_of, state_of
from typestore.engine.uniquer cimport find_like
from typestore.types.structs cimport StructType, field_names_of

cdef int BY_CONTENT, BY_NAME, DEFINED

@cython.locals(named=dict)
cpdef dict identical_namesakes(dest, Snapshot source)

@cython.locals(ours=tuple, theirs=tuple, at=Py_ssize_t)
cdef bint _agree(StructType struct, StructType namesake, dict assumed) except -1
