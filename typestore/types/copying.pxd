cimport cython

from typestore.engine.registry cimport rebuild_as
from typestore.engine.storage cimport Storage, roles_of
from typestore.engine.transaction cimport Transaction
from typestore.engine.uniquer cimport get_like
from typestore.types.context cimport Context
from typestore.types.types cimport Type

cdef int BY_CONTENT, BY_FIELDS

cpdef with_children(Context context, Storage node, list children, Transaction transaction)
cdef bint _are_as_valid(Context context, Storage node, list children) except -1
