cimport cython

from typestore.engine.snapshot cimport Snapshot
from typestore.engine.storage cimport state_of
from typestore.graph.twins cimport twin_of
from typestore.types.structs cimport StructType, field_names_of
from typestore.types.transaction cimport StructTransaction

cdef int DEFINED, OPAQUE

@cython.locals(matches=dict)
cpdef dict copy(Snapshot source, matching, bint may_rename, StructTransaction transaction)
cpdef dict renamed(dict twins)
cdef dict _name_structs(Snapshot source, matching, bint may_rename, StructTransaction transaction)
cdef _copy_table(Snapshot source, dict twins, StructTransaction transaction)
