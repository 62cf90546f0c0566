cimport cython
from libc.stdint cimport uint64_t

cdef Py_ssize_t _COLUMNS, _STOP, _USE_PATTERN, _START, _RECENT_BITS, _RECENT_LENGTH
cdef Py_ssize_t _WINDOW_LENGTH

cdef uint64_t _WORD, _SPREAD

ctypedef const unsigned char* Bytes

@cython.final
cdef class _Recent:
    cdef str token
    cdef uint64_t high, low

@cython.final
cdef class Lexicon:
    cdef readonly object match
    cdef readonly bytes table
    cdef list recent
    cdef public bint uses_table

cdef class Scanner:
    cdef bytes _window
    cdef Py_ssize_t _window_start
    cdef readonly str text, token
    cdef public Py_ssize_t start, end
    cdef readonly Py_ssize_t previous_end
    cdef Lexicon _lexicon

    cpdef str advance(self)
    @cython.final
    @cython.locals(
        codes=Bytes, table=Bytes, start=Py_ssize_t, end=Py_ssize_t, length=Py_ssize_t,
        state=Py_ssize_t, high=uint64_t, low=uint64_t, is_last=bint,
    )
    cdef bint _advance_by_table(self) except -1
    @cython.final
    cdef int _move_window(self) except -1
    @cython.final
    @cython.locals(known=_Recent, token=str, slot=Py_ssize_t, can_recur=bint)
    cdef str _string(self, uint64_t high, uint64_t low)
    cpdef seek(self, Py_ssize_t offset)
    cpdef bint accept(self, str token) except -1
    cpdef expect(self, str token, purpose)
    cpdef expect_end(self, purpose)
    cpdef str peek(self)
    cpdef str take_string(self, what)
    cpdef bint at_unsigned(self) except -1
    cpdef take_unsigned(self, what, lowest, highest)
    cpdef take_integer(self, str digits, int base, what, lowest, highest)
