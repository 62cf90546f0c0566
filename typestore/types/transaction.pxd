cimport cython

from typestore.engine.transaction cimport Transaction, run
from typestore.types.context cimport Context
from typestore.types.structs cimport StructType, add_field_names, new_struct, define_body

cdef int BY_NAME, DECLARED

cpdef transact(context, plan)

@cython.final
cdef class StructTransaction(Transaction):
    cdef readonly Context context

    cpdef StructType find(self, name)
    cpdef StructType identified(self, name)
    cpdef set_body(self, StructType struct, body, bint packed, dict field_names=*)
