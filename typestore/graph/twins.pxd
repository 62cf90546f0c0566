cimport cython

from typestore.engine.storage cimport key_children, keying_of
from typestore.engine.transaction cimport Transaction, run
from typestore.support.identity cimport IdentityMap
from typestore.types.copying cimport with_children
from typestore.types.transaction cimport StructTransaction
from typestore.types.types cimport Type

cdef int BY_FIELDS
cdef object _TO_MAKE

cpdef twin_of(node, dict twins, StructTransaction transaction)
@cython.locals(
    twins=IdentityMap, nodes=list, at=Py_ssize_t, has_changed=bint, had_changed=bint, outer=tuple,
    children=tuple, inside=tuple,
)
cpdef IdentityMap twins_of(tuple roots, dict given, replacement, Transaction transaction)
@cython.locals(making=_Making, children=list)
cpdef make_twins(list nodes, IdentityMap twins, dict aliases, Transaction transaction)
cdef bint _could_fail_halfway(list nodes) except -1

@cython.final
cdef class _Making(Transaction):
    cdef list nodes
    cdef IdentityMap twins
    cdef dict aliases

cpdef _make(_Making making)
@cython.locals(pairs=dict)
cpdef dict checked_mapping(mapping, Type t)
cpdef check_beside(Type t, other, str place)
cdef _asked(replacement, old)
@cython.locals(node=Type)
cdef bint _is_beside(Type t, other) except -1
