from typestore.core.nodes cimport Node

cdef class Type(Node):
    cdef public unsigned char _roles
    # A struct's own, declared here so that they share a word with `_roles`.
    cdef public unsigned char _state
    cdef public bint _packed

cdef class IntegerType(Type):
    cdef public object _width

cdef class FloatType(Type):
    cdef public object _keyword, _width

cdef class SpecialType(Type):
    cdef public object _keyword

cdef class PointerType(Type):
    cdef public object _address_space

cdef class SequenceType(Type):
    cdef public object _count

cdef class ArrayType(SequenceType):
    pass

cdef class VectorType(SequenceType):
    cdef public bint _scalable

cdef class FunctionType(Type):
    cdef public bint _variadic

cdef class TargetType(Type):
    cdef public object _name, _int_params
