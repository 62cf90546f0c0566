cimport cython

from typestore.formats.mlir.lexer cimport scan
from typestore.formats.nesting cimport NestedReader
from typestore.formats.shared_grammar cimport (
    Array, Fields, Parameters, Target, TypeConstruct, Vector, check_role,
)
from typestore.formats.input_text cimport decode
from typestore.types.context cimport Context, literal_of
from typestore.types.primitives cimport keyword_types
from typestore.types.transaction cimport StructTransaction, transact

cdef dict _WIDTHS, _FLOATS, _FULL_FORMS
cdef set _DIALECT_LEAVES, _WITH_PARTS
cdef object _NO_ALIASES

cpdef read_type(context, text)

cdef class TypeReader(NestedReader):
    cdef readonly dict first_met_at
    cdef StructTransaction transaction
    cdef Context context
    cdef object _aliases
    cdef set enclosing
    cdef bint short_form_allowed

    cpdef use(self, transaction)
    @cython.locals(keyword=str)
    cpdef begin(self)
    cdef _dialect_type(self, str keyword, bint may_have_body)
    cdef _ready(self, TypeConstruct construct, str closer)
    @cython.locals(body=_NamedBody)
    cdef _identified(self, start)

cdef class _Body(Fields):
    cdef open_body(self)

cdef class _Literal(_Body):
    cpdef open(self)
    cdef finish(self)

cdef class _NamedBody(_Body):
    cdef TypeReader reader
    cdef object struct, name, start

    cpdef open(self)
    cdef finish(self)

cdef class _Wrapped(TypeConstruct):
    cpdef open(self)
    cpdef take(self, part)

cdef class _Vector(Vector):
    cpdef open(self)
    cpdef take(self, part)

cdef class _Function(Parameters):
    cdef object _result

    cpdef open(self)
    cpdef take(self, part)
    cdef finish(self, bint variadic)
