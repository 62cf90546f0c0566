cdef class Node:
    cdef public object _context
    cdef public tuple _children
    cdef object __weakref__
