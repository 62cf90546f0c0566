cimport cython

from typestore.types.structs cimport StructType
from typestore.types.transaction cimport StructTransaction
from typestore.formats.llvm.lexer cimport LlvmScanner
from typestore.formats.llvm.skipping cimport skip_entity
from typestore.formats.llvm.type_reader cimport Body, LlvmVector, TypeReader

cdef class DefinitionReader(TypeReader):
    cdef readonly dict structs, target
    cdef StructTransaction _transaction
    cdef dict _named_spaces, _alias_starts, _undefined_at
    cdef list _struct_starts, _used_early
    cdef set _declared

    cdef resolve(self, str name, Py_ssize_t start)
    @cython.locals(body=Body)
    cdef _definition(self)
