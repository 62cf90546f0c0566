cimport cython

from typestore.engine.snapshot cimport Snapshot
from typestore.engine.storage cimport key_children, keying_of, shape_of, state_of
from typestore.graph.stems cimport stem_of
from typestore.types.structs cimport field_names_of

cdef int BY_FIELDS, BY_IDENTITY, BY_NAME, DECLARED, DEFINED

@cython.final
cdef class Matching:
    cdef readonly dict matches, completions
    cdef readonly set refused_completions
    cdef object _dest
    cdef Snapshot _source
    cdef bint _by_stem, _are_any_alike
    cdef dict _named, _stands_for, _variants, _classes
    cdef list _contenders, _candidates

cdef dict _names(struct)
cdef Py_ssize_t _join(list variants, dict names) except -1
