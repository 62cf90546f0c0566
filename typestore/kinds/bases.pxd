cimport cython

from typestore.engine.publishing cimport publish
from typestore.engine.storage cimport state_of
from typestore.engine.transaction cimport Transaction, run
from typestore.kinds.slots cimport Fields, are_same, class_attribute
from typestore.kinds.values cimport Checker
from typestore.types.checks cimport check_held

cdef int DECLARED, DEFINED, OPAQUE
cdef tuple _STATES
cdef object _NO_VERIFY

cdef class UserType(Fields):
    pass

cpdef check_by_kind(node)
cpdef bint has_verify(kind) except -1

cdef class WithBody(UserType):
    cdef public tuple _types_in_key

@cython.locals(setting=_Setting)
cpdef bint _mutate(WithBody node, body, Transaction transaction) except -1
@cython.locals(checker=Checker)
cdef bint _store(WithBody node, body, Transaction transaction) except -1

@cython.final
cdef class _Setting(Transaction):
    cdef WithBody node
    cdef object body

@cython.locals(is_new=bint, has_it=bint)
cpdef bint _set(_Setting setting) except -1
cdef bint _mark_opaque(WithBody node, Transaction transaction) except -1
