from typestore.engine.storage cimport Storage

cdef class Node(Storage):
    pass

cpdef tuple held(Node node)
cpdef contained(Node node)
