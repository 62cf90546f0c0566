cdef class Node:
    cdef readonly object _context
    cdef public tuple _children
    cdef object __weakref__
