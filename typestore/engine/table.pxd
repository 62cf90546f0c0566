cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from typestore.engine.storage cimport Storage

cdef extern from "Python.h":
    """
    #ifdef Py_GIL_DISABLED
      typedef PyMutex WriteLock;
      #define lock_writes(lock) PyMutex_Lock(lock)
      #define unlock_writes(lock) PyMutex_Unlock(lock)
    #else
      typedef char WriteLock;
      #define lock_writes(lock) ((void)0)
      #define unlock_writes(lock) ((void)0)
    #endif
    """
    ctypedef struct WriteLock:
        pass
    void lock_writes(WriteLock*)
    void unlock_writes(WriteLock*)

cdef struct Index:
    size_t mask, used
    Index* replaced
    uint64_t* slots

cdef enum:
    INDEX_COUNT = 16

cpdef Py_ssize_t first_invalid_child(owner, tuple children, int role, Py_ssize_t start) noexcept

@cython.final
cdef class Table:
    cdef list _nodes
    cdef Py_ssize_t _dropped
    cdef WriteLock _lock
    cdef void* _kinds[INDEX_COUNT]
    cdef Index* _indexes[INDEX_COUNT]

    cpdef find(self, kind, label, bint flag, children)
    cpdef find_with_first_child(self, kind, label, bint flag, first, rest)
    cpdef add(self, Storage node)
    cpdef Py_ssize_t mark(self)

    cdef _find(self, kind, label, bint flag, PyObject* first, rest)
    cdef _probe(self, Index* index, uint64_t hash, kind, label, bint flag, PyObject* first, rest)
    cdef int _number_of(self, kind) noexcept
    cdef Index* _index_with_room(self, kind) except NULL
    cdef void _unindex(self, Storage node, size_t position)
