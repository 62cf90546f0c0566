cimport cython

from typestore.engine.transaction cimport Transaction, run
from typestore.types.context cimport Context
from typestore.types.free_names cimport free_name_for_a_copy
from typestore.types.structs cimport StructType, add_field_names, new_struct, define_body

cdef int BY_NAME, DECLARED

@cython.locals(transaction=StructTransaction)
cpdef transact(context, plan)

@cython.final
cdef class StructTransaction(Transaction):
    cdef readonly Context context

    cpdef StructType find(self, name)
    cpdef StructType identified(self, name)
    cpdef StructType fresh(self, name)
    cpdef name_fields(self, StructType struct, dict field_names)
    cpdef set_body(self, StructType struct, body, bint packed, dict field_names=*)
