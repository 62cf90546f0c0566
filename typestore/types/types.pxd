from typestore.types.node cimport Node

cdef class Type(Node):
    pass

cdef class IntegerType(Type):
    pass

cdef class KeywordType(Type):
    pass

cdef class FloatType(KeywordType):
    pass

cdef class SpecialType(KeywordType):
    pass

cdef class PointerType(Type):
    pass

cdef class SequenceType(Type):
    pass

cdef class ArrayType(SequenceType):
    pass

cdef class VectorType(SequenceType):
    pass

cdef class FunctionType(Type):
    pass

cdef class TargetType(Type):
    pass
