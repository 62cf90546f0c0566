cimport cython

from typestore.engine.storage cimport Storage
from typestore.engine.uniquer cimport Uniquer, has_user_kinds

cpdef dict answers_of(Uniquer context, name)
cpdef dict answers_about(Storage node, name)
cpdef bint can_change(Uniquer context) except -1
