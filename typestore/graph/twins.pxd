cimport cython

from typestore.engine.storage cimport key_children
from typestore.types.copying cimport with_children
from typestore.types.transaction cimport StructTransaction
from typestore.types.types cimport Type

cdef object _RETURN

cpdef twin_of(node, dict twins, StructTransaction transaction)
@cython.locals(found=list, pending=list, children=tuple)
cpdef list changing(list roots, dict twins, replacement=*)
cpdef bint has_new_child(node, dict twins) except -1
cpdef add_twins(list nodes, dict twins, StructTransaction transaction)
cpdef add_twin(node, dict twins, StructTransaction transaction)
@cython.locals(copy=dict)
cpdef dict checked_copy(mapping, Type t)
cpdef check_beside(Type t, other, str place)
cdef _check_replacement(old, new)
@cython.locals(node=Type)
cdef bint _is_beside(Type t, other) except -1
