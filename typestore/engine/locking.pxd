cimport cython

from typestore.engine.table cimport current_thread

cdef class CountingLock:
    cdef object _gate
    cdef unsigned long _holder
    cdef Py_ssize_t users, _depth

    cdef acquire(self)
    cdef release(self)

@cython.locals(counting=CountingLock)
cpdef bint can_skip(lock) noexcept

@cython.locals(counting=CountingLock)
cpdef bint is_held(lock) noexcept
@cython.locals(counting=CountingLock)
cpdef after_fork(lock)
