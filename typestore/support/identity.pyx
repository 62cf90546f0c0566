# cython: nonecheck=False
"""The compiled build's `identity.py`: it holds no references, and a small one allocates nothing."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject


cpdef id_of(key):
    """Without the call and the audit event of `id`."""
    return <size_t><PyObject*>key


cdef inline Entry* place_of(Entry* entries, size_t mask, PyObject* key) noexcept:
    cdef size_t at = (<size_t>key * 0x9E3779B97F4A7C15ULL >> 32) & mask
    while entries[at].key != NULL and entries[at].key != key:
        at = (at + 1) & mask
    return &entries[at]


@cython.final
cdef class IdentityMap:
    def __cinit__(self):
        self.entries, self.mask = self.first, sizeof(self.first) // sizeof(Entry) - 1

    def __dealloc__(self):
        if self.entries != self.first:
            PyMem_Free(self.entries)

    cpdef get(self, key):
        cdef Entry* entry = place_of(self.entries, self.mask, <PyObject*>key)
        return None if entry.key == NULL else <object>entry.value

    cdef int put(self, key, value) except -1:
        if 3 * self.used > 2 * self.mask:
            self._grow()
        cdef Entry* entry = place_of(self.entries, self.mask, <PyObject*>key)
        self.used += entry.key == NULL
        entry.key, entry.value = <PyObject*>key, <PyObject*>value
        return 0

    cdef int _grow(self) except -1:
        cdef size_t at, mask = 4 * self.mask + 3
        cdef Entry* entries = <Entry*>PyMem_Calloc(mask + 1, sizeof(Entry))
        if entries == NULL:
            raise MemoryError
        for at in range(self.mask + 1):
            if self.entries[at].key != NULL:
                place_of(entries, mask, self.entries[at].key)[0] = self.entries[at]
        if self.entries != self.first:
            PyMem_Free(self.entries)
        self.entries, self.mask = entries, mask
        return 0
