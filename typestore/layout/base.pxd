cimport cython

from typestore.types.types cimport Type
from typestore.engine.questions cimport Scope, answers_about, ask, atomically, running
from typestore.engine.storage cimport keying_of
from typestore.types.checks cimport check_held
from typestore.types.structs cimport stored_inline
from typestore.layout.lowering cimport lowered
from typestore.layout.measuring cimport Measure, align_to

cdef object TOO_MANY_BYTES

cdef int BY_FIELDS

cdef class Layout(Scope):
    cdef public object _text
    cdef object __weakref__

    cdef Measure _measure(self, t)
    cdef Measure _measure_new(self, Type t)
    cpdef Measure _measure_quickly(self, Type t)
    cdef _scale(self, t, Measure found, vscale)

cpdef measure(Type t, Layout layout)
cdef _ask(Type t, Layout layout)
cpdef Measure _measure_or_raise(Type t, Layout layout)
@cython.locals(parts=tuple, known=dict)
cpdef _measure_parts_first(Type t, Layout layout)
cpdef _describe(Type t, Layout layout, scale)
