cimport cython

from typestore.engine.storage cimport Storage, key_children
from typestore.graph.twins cimport check_beside, checked_mapping, make_twins
from typestore.kinds.slots cimport differ_only_in_types
from typestore.support.identity cimport IdentityMap
from typestore.types.types cimport Type

cdef int BY_CONTENT, BY_FIELDS
cdef object _OPEN, _TO_MAKE

@cython.locals(
    leaders=IdentityMap, given=dict, trail=tuple, lefts=tuple, rights=tuple, at=Py_ssize_t
)
cdef _bind(a, b, is_variable, dict bindings)
cdef _leader(node, IdentityMap leaders, dict given)
cdef _above(node, IdentityMap leaders, dict given)
@cython.locals(seen=IdentityMap, pending=tuple, parts=tuple)
cdef bint _hold_a_key(dict bindings) except -1
cdef bint _differ_only_in_parts(Storage one, Storage other) except -1
@cython.locals(twins=IdentityMap, to_make=list, pending=list)
cdef _resolve(Type a, b, dict bindings)
cdef tuple _parts(node, dict bindings)
