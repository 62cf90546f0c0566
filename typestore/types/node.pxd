from typestore.engine.storage cimport Storage

cdef class Node(Storage):
    pass

cpdef must_not_cycle_through(Node node)
