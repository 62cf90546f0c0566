cimport cython

from typestore.engine.questions cimport Answers, atomically
from typestore.engine.storage cimport keying_of
from typestore.layout.base cimport Layout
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

    cpdef Py_ssize_t count(self) except -1

@cython.final
cdef class Exported:
    cdef object _forms, _changes
    cdef dict _types, _guards
    cdef Py_ssize_t _changes_seen

    @cython.locals(changes=Changes, count=Py_ssize_t)
    cdef catch_up(self, context, owner)
    cpdef of(self, t, owner)
    @cython.locals(by_id=dict)
    cdef _add(self, dict made, bint may_be_dropped)
    @cython.locals(made=dict, fields=dict, pending=list, parts=list, missing=list, node=Type)
    cpdef dict convert(self, list roots, owner)

@cython.locals(exported=Exported)
cpdef export(t, owner, layout)
@cython.locals(by_context=dict, by_target=dict)
cdef Exported _exported_to(owner, context, Layout layout)
