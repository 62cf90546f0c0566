cimport cython

from typestore.engine.storage cimport Storage, key_children
from typestore.graph.twins cimport add_twin, check_beside, checked_copy, has_new_child
from typestore.kinds.slots cimport differ_only_in_types
from typestore.types.transaction cimport transact
from typestore.types.types cimport Type

cdef int BY_CONTENT, BY_FIELDS
cdef object _OPEN

@cython.locals(
    leaders=dict, has_bound=bint, rigid=set, trail=list, lefts=tuple, rights=tuple, at=Py_ssize_t
)
cdef bint _bind(a, b, is_variable, dict bindings) except -1
cdef _leader(node, dict leaders)
cdef bint _differ_only_in_parts(Storage one, Storage other) except -1
@cython.locals(twins=dict, to_make=list, pending=list, parts=tuple)
cdef _resolve(Type a, b, dict bindings)
