cimport cython

from typestore.engine.storage cimport key_children, keying_of, shape_of
from typestore.graph.twins cimport checked_mapping, twin_of, twins_of
from typestore.support.arguments cimport require
from typestore.support.identity cimport IdentityMap
from typestore.types.checks cimport check_held
from typestore.types.structs cimport StructType, field_names_of
from typestore.types.transaction cimport StructTransaction, transact
from typestore.types.types cimport Type

cdef int BY_CONTENT, BY_IDENTITY, BY_NAME

cdef _check_mapping(dict replacements, list roots)
@cython.locals(result=dict, twins=dict, affected=set, in_order=list, made=IdentityMap)
cpdef dict _plan(list roots, dict replacements, StructTransaction transaction)
@cython.locals(struct=StructType)
cdef _replace_in_body(node, dict result, set affected, StructTransaction transaction)
cdef set _reaching_a_change(dict result, dict replacements)
