cimport cython

from typestore.engine.questions cimport Question, Scope, answers_about, ask, running
from typestore.engine.storage cimport keying_of, roles_of, shape_of
from typestore.engine.table cimport Table
from typestore.types.types cimport Type

cdef int BY_FIELDS, _WHEREVER_A_STRUCT_MAY
cdef Py_ssize_t MAX_GENERATIONS, MAX_KEY_TEXT

@cython.final
cdef class _Lineage:
    cdef readonly dict lines
    cdef dict _nesting
    cdef Table _table
    cdef Py_ssize_t _mark
    cdef tuple _line

    @cython.locals(count=Py_ssize_t, length=Py_ssize_t)
    cdef tuple enter(self, Type t, bint is_for_a_target)
    @cython.locals(mark=Py_ssize_t)
    cdef switch_to(self, tuple line)

cpdef bint is_users(t) except -1
cpdef step(Type t, Scope layout)
cpdef lowered(Type t, Scope layout)
@cython.locals(question=Question, lineage=_Lineage)
cpdef _call_hook(t, layout)
cdef bint _asks_for_the_target(Type t) except -1
cdef _check_type(made, Type t, Scope layout)
