cimport cython

from typestore.engine.storage cimport set_up
from typestore.engine.transaction cimport Transaction, joinable, run
from typestore.kinds.bases cimport WithBody, check_by_kind, has_verify
from typestore.kinds.slots cimport (
    Fields, Signature, add, are_same, class_attribute, find, key_with_types, new_type,
    types_if_plain,
)
from typestore.kinds.values cimport Checker
from typestore.types.context cimport Context

cdef int BY_FIELDS, DEFINED, VALUE

@cython.final
cdef class Parameters(Signature):
    cdef readonly str title
    cdef readonly tuple fields, added
    cdef readonly dict defaults
    cdef bint is_abstract

    @cython.locals(given=list, used=Py_ssize_t, at=Py_ssize_t, is_whole=bint)
    cpdef tuple bind(self, tuple arguments, dict keywords)

@cython.locals(parameters=Parameters, key=tuple, context=Context, is_bound=bint)
cpdef finish_call(kind, tuple arguments, dict keywords)
@cython.locals(transaction=Transaction)
cdef bint _is_usable(Fields node) except -1
@cython.locals(
    key=tuple, children=tuple,
    context=Context, checker=Checker, new=Fields, found=Fields, identified=WithBody, making=_Making
)
cpdef get(kind, tuple given, Transaction transaction)

@cython.final
cdef class _Making(Transaction):
    cdef Fields new
    cdef tuple key

cpdef _make(_Making making)
cdef _enter(Fields new, tuple key, Transaction transaction)
cpdef get_with_types(Context context, Fields node, list types, Transaction transaction)
