cimport cython

from typestore.engine.locking cimport is_held
from typestore.engine.publishing cimport publish
from typestore.engine.questions cimport Answers, answers_about
from typestore.engine.storage cimport has_lasting_body, state_of
from typestore.engine.uniquer cimport lock_of
from typestore.kinds.values cimport Checker
from typestore.types.checks cimport check_held
from typestore.types.types cimport Type

cdef class MemberBase:
    cdef readonly tuple _field

@cython.locals(fields=list, answers=Answers, member=MemberBase)
cpdef tuple fields_of(Type record, members)
@cython.locals(other=Type)
cdef bint _is_known_to_fit(Type record, t, Answers answers) except -1
cdef _check_type(Type record, t, Answers answers)
@cython.locals(field=tuple)
cpdef bint has_anonymous(tuple fields) except -1
cpdef check_record(record)
@cython.locals(checker=Checker)
cpdef bint set_first_body(record, tuple body) except -1
@cython.locals(fields=tuple, field=tuple, names=list, answers=Answers, at=Py_ssize_t)
cdef _check_body(Type record, body)
cpdef bint is_body(body) except -1
cdef _check_member(Type record, tuple field, bint is_last, Answers answers)
