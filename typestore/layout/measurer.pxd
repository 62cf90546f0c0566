cimport cython

from typestore.engine.locking cimport CountingLock
from typestore.engine.questions cimport Answers, Scope, answers_about, ask, atomically
from typestore.engine.storage cimport has_lasting_body, keying_of
from typestore.engine.uniquer cimport lock_of
from typestore.layout.built_in cimport describe_built_in
from typestore.layout.lowering cimport final_step, lowered
from typestore.layout.measures cimport Bytes, Measure
from typestore.layout.measuring cimport Rule, best_niche, bits_of, new_measure, niche_at, resize
from typestore.types.checks cimport check_held
from typestore.types.structs cimport stored_inline
from typestore.types.types cimport Type

cdef Bytes _LIMIT
cdef dict RULES
cdef int BY_FIELDS, BY_NAME, _LOW_STACK

cdef class Measurer(Scope):
    cdef public object _text, _descriptions_key, _plans_key

    @cython.locals(node=Type)
    cpdef Measure _measure(self, t)
    cdef Measure _measure_new(self, Type t)
    @cython.locals(answers=Answers)
    cpdef _describe(self, Type t, scale)
    cpdef _from_parts(self, Type t, list parts)
    cpdef Measure _place_struct(self, list parts, list order, Bytes pack)
    @cython.locals(found=Measure, inner=Measure)
    cpdef _from_explicit(self, Type t, given)
    cpdef _accept(self, Type t, Rule rule, list parts, Measure found)

cpdef bint is_plain(Measure found) except -1
cpdef measure(Type t, Measurer layout)
@cython.locals(found=Measure)
cpdef bint is_final(Type t, Measurer layout) except -1
@cython.locals(answers=Answers, counting=CountingLock)
cdef Measure _measure_final(Type root, Measurer layout)
@cython.locals(
    known=dict, waiting=list, entered=set, node=Type, types=tuple, parts=list, rule=Rule
)
cdef Measure _walk(Type root, Measurer layout, Answers answers, list stack)
cdef _ask(Type t, Measurer layout)
cpdef Measure _measure_or_raise(Type t, Measurer layout, list stack)
@cython.locals(types=tuple, parts=list)
cpdef _measure_parts_first(Type t, Measurer layout)
cdef _from_measured(Type t, Rule rule, held_as, list parts, Measurer layout)
@cython.locals(part=Measure)
cdef _apply(Rule rule, Type t, list parts, Measurer layout)
@cython.locals(element=Measure)
cdef _add_niche_and_end(Measure found, given, Measurer layout)
cdef list _alone(members)
cdef _describe_final(Type t, Measurer layout, Answers answers)
@cython.locals(parts=list, found=Measure, rule=Rule)
cpdef _new_description(Type t, Measurer layout, scale)
