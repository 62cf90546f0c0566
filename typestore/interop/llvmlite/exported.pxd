cimport cython

from typestore.engine.locking cimport CountingLock
from typestore.engine.questions cimport Answers, answers_about, atomically
from typestore.engine.storage cimport keying_of
from typestore.engine.uniquer cimport lock_of
from typestore.layout.base cimport Layout
from typestore.layout.llvm_form cimport LlvmForms
from typestore.support.identity cimport id_of
from typestore.types.structs cimport StructType
from typestore.types.types cimport Type

cdef int BY_NAME
cdef object ir, ref

@cython.final
cdef class Changes:
    cdef object _forms, __weakref__
    cdef Answers _watched
    cdef list _log
    cdef Py_ssize_t _left_out

    cdef bint is_in_a_transaction(self) except -1
    cpdef Py_ssize_t count(self) except -1

@cython.final
cdef class Exported:
    cdef LlvmForms _forms
    cdef object _changes
    cdef dict _types, _guards, _waiting
    cdef Py_ssize_t _changes_seen

    @cython.locals(changes=Changes)
    cpdef of(self, t, owner)
    @cython.locals(
        made=dict, fields=dict, by_id=dict, pending=list, parts=list, missing=list, node=Type,
        changes=Changes, is_named=bint, may_be_dropped=bint,
    )
    cdef dict convert(self, list roots, owner)

@cython.locals(counting=CountingLock)
cpdef export(t, owner, layout)
@cython.locals(exported=Exported)
cdef _export(Type t, owner, Layout layout)
@cython.locals(by_context=dict, by_target=dict)
cdef Exported _exported_to(owner, context, Layout layout)
