cimport cython

from typestore.engine.storage cimport key_children
from typestore.types.copying cimport with_children
from typestore.types.transaction cimport StructTransaction

cpdef twin_of(node, dict twins, StructTransaction transaction)
@cython.locals(pending=list, has_changed=bint)
cpdef add_twins(list roots, dict twins, StructTransaction transaction)
