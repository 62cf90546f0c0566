cimport cython

@cython.final
cdef class CountingLock:
    cdef object _lock
    cdef Py_ssize_t users

@cython.locals(counting=CountingLock)
cpdef bint can_skip(lock) noexcept

@cython.locals(counting=CountingLock)
cpdef bint is_held_by_another_thread(lock) except -1
