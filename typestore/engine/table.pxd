cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from typestore.engine.storage cimport Storage

cdef extern from "Python.h":
    """
    #ifdef Py_GIL_DISABLED
      #define HAS_GIL 0
      typedef PyMutex WriteLock;
      #define lock_writes(lock) PyMutex_Lock(lock)
      #define unlock_writes(lock) PyMutex_Unlock(lock)
    #else
      #define HAS_GIL 1
      typedef char WriteLock;
      #define lock_writes(lock) ((void)0)
      #define unlock_writes(lock) ((void)0)
    #endif
    """
    const bint HAS_GIL
    ctypedef struct WriteLock:
        pass
    void lock_writes(WriteLock*)
    void unlock_writes(WriteLock*)

cdef struct Index:
    size_t mask, used
    Index* replaced
    uint64_t* slots

cdef enum:
    # The built-in kinds have this many indexes, and all users' kinds share one more.
    INDEX_COUNT = 16

# The values of the fields of a user's kind, and a test of a node that runs no Python code.
cdef struct Key:
    PyObject** values
    Py_ssize_t count

ctypedef bint (*HasKey)(PyObject* node, Key key) except -1

cdef inline uint64_t mix(uint64_t hash, uint64_t word) noexcept:
    return (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15ULL

cpdef unsigned long current_thread() noexcept
cpdef Py_ssize_t first_invalid_child(owner, tuple children, int role, Py_ssize_t start) noexcept

@cython.final
cdef class Table:
    cdef list _nodes
    cdef Py_ssize_t _dropped
    cdef WriteLock _lock
    cdef void* _kinds[INDEX_COUNT]
    cdef Index* _indexes[INDEX_COUNT + 1]

    cpdef find(self, kind, label, bint flag, children)
    cpdef find_with_first_child(self, kind, label, bint flag, first, rest)
    cpdef add(self, Storage node)
    cpdef append(self, Storage node)
    cpdef Py_ssize_t mark(self)
    cpdef list since(self, Py_ssize_t mark)
    cdef find_by_fields(self, kind, uint64_t hash, HasKey has_key, Key key)
    cdef add_by_fields(self, Storage node, uint64_t hash, HasKey has_key, Key key)

    cdef _find(self, kind, label, bint flag, PyObject* first, rest)
    cdef _probe(self, Index* index, uint64_t hash, kind, label, bint flag, PyObject* first, rest)
    cdef int _number_of(self, kind) noexcept
    cdef Index* _index_with_room(self, int number) except NULL
    cdef Index* _grow(self, int number) except NULL
    cdef int _store(self, Index* index, uint64_t hash, Storage node) except -1
    cdef void _unindex(self, int number, uint64_t hash, size_t position) noexcept
