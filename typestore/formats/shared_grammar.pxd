from typestore.engine.storage cimport roles_of
from typestore.types.context cimport Context
from typestore.types.types cimport Type
from typestore.formats.nesting cimport Construct
from typestore.formats.scanner cimport Scanner

cdef int ARRAY_ELEMENT, FIELD, PARAMETER, VECTOR_ELEMENT
cdef object MAX_ARRAY_COUNT

cpdef check_role(Scanner scanner, Type child, int role, Py_ssize_t start, Py_ssize_t position)

cdef class TypeConstruct(Construct):
    cdef Context context
    cdef Scanner scanner
    cdef str closer
    cdef list parts
    cdef Py_ssize_t part_start

    cdef set_up(self, Context context, Scanner scanner, str closer)
    cdef ask_for_part(self)
    cdef add_part(self, part, int role)

cdef class Fields(TypeConstruct):
    cdef bint packed

    cdef open_fields(self)
    cpdef take(self, part)
    cdef finish(self)
    cdef _close(self)

cdef class Array(TypeConstruct):
    cdef object _count

    cpdef open(self)
    cpdef take(self, part)

cdef class Vector(TypeConstruct):
    cdef object count
    cdef bint scalable

    cpdef take(self, part)

cdef class Parameters(TypeConstruct):
    cdef open_parameters(self)
    cpdef take(self, part)
    cdef finish(self, bint variadic)
    cdef _next_parameter(self)
    cdef _close(self)

cdef class Target(TypeConstruct):
    cdef object _name, _start

    cpdef open(self)
    cpdef take(self, part)
    cdef _next_parameter(self)
