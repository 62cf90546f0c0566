cimport cython

from typestore.engine.locking cimport can_skip
from typestore.engine.storage cimport Storage
from typestore.engine.transaction cimport Transaction, run
from typestore.engine.uniquer cimport Uniquer, store_body

cdef int BY_NAME

cpdef enter(Uniquer owner, int family, key, Storage new)

@cython.locals(members=dict)
cdef _enter_with_the_lock(Uniquer owner, int family, key, Storage new)
@cython.locals(owner=Uniquer)
cpdef publish(Transaction transaction, Storage node, int state, label, bint flag, tuple children)
