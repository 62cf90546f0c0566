from typestore.core.nodes cimport Node

cdef class Uniquer:
    cdef readonly dict _table, _named, _distinct, _caches
    cdef readonly set _awaited
    cdef readonly list _changed
    cdef readonly object _lock
    cdef object __weakref__

    cpdef _intern(self, key, Node candidate, tuple children)
    cpdef dict _cache(self, purpose)

    cpdef _before_initializing(self, struct)
