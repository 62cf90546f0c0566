cimport cython

from typestore.engine.questions cimport (
    Answers, Question, Scope, answers_about, ask, ask_locked, running,
)
from typestore.engine.storage cimport key_children, keying_of, roles_of, shape_of
from typestore.engine.table cimport Table
from typestore.engine.uniquer cimport Uniquer
from typestore.types.checks cimport check_held
from typestore.types.types cimport Type

cdef dict RULES
cdef list _INHERITED_HOOKS
cdef tuple _FIRST_LINE, _SECOND_LINE
cdef int BY_FIELDS, _WHEREVER_A_STRUCT_MAY
cdef Py_ssize_t MAX_GENERATIONS, MAX_KEY_TEXT

@cython.final
cdef class _Lineage:
    cdef dict _lines, _nesting
    cdef Table _table
    cdef Py_ssize_t _mark, _start, _end
    cdef tuple _line, _last_line

    cpdef tuple line_of(self, t)
    @cython.locals(count=Py_ssize_t, length=Py_ssize_t)
    cdef tuple enter(self, Type t)
    @cython.locals(mark=Py_ssize_t)
    cdef switch_to(self, tuple line)
    @cython.locals(line=tuple)
    cdef _list(self)

@cython.locals(made=_Lineage)
cdef _Lineage _new_lineage(Uniquer context)

cpdef bint is_users(t) except -1
cpdef step(Type t, Scope layout)
cpdef lowered(Type t, Scope layout)
@cython.locals(question=Question, lineage=_Lineage, context=Uniquer)
cpdef _call_hook(Type t, layout)
@cython.locals(results=Answers, target=Scope)
cpdef final_step(Type t, Scope layout, bint may_call)
cdef Answers _hook_results(Type t, Scope layout)
cpdef bint asks_for_the_target(Type t) except -1
@cython.locals(node=Type)
cdef _check_type(made, Type t, Scope layout)
