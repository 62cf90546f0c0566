cimport cython

from typestore.engine.locking cimport is_held
from typestore.engine.questions cimport Answers, answers_about, atomically
from typestore.engine.storage cimport key_children, keying_of
from typestore.engine.uniquer cimport has_user_kinds, lock_of
from typestore.layout.base cimport Layout
from typestore.layout.lowering cimport is_users
from typestore.layout.measurer cimport is_final
from typestore.layout.measures cimport Measure
from typestore.layout.measuring cimport Rule
from typestore.types.checks cimport check_held
from typestore.types.context cimport literal_of
from typestore.types.structs cimport StructType
from typestore.types.types cimport PointerType, Type

cdef dict RULES
cdef int BY_CONTENT, BY_NAME

@cython.final
cdef class LlvmForms:
    cdef Layout _layout
    cdef bint _needs_pointees
    cdef readonly object job

    cpdef of(self, Type t)
    cdef _without_wrapper(self, Type t, form, Layout layout)
    cdef _find(self, Type t)
    @cython.locals(forms=dict, pending=list, held=list, node=Type, waiting=Py_ssize_t)
    cdef _find_final(self, Type root, Answers known)
    @cython.locals(rule=Rule)
    cdef tuple _plain_parts(self, Type t)

cpdef _accept(found, outer=*, position=*)
