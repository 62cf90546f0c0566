cimport cython

cdef int BY_CONTENT, BY_FIELDS, DECLARED, DEFINED, PENDING
cdef set _ASKING

cdef class Storage:
    cdef public object _context, _label
    cdef public tuple _children
    cdef public unsigned char _flag, _keying, _state, _roles
    cdef public unsigned int _depth
    cdef object __weakref__

cpdef Storage set_up(Storage node, context, int keying, label, bint flag, tuple children, int roles)
cpdef Storage new_node(type kind, context, int keying, label, bint flag, tuple children, int roles)

cpdef note_unsettled(context)
cpdef bint has_lasting_body(Storage node) except -1
@cython.locals(state=cython.int)
cpdef int state_of(Storage node) except -1
cpdef int keying_of(Storage node) except -1
cpdef int roles_of(Storage node) except -1
cpdef tuple shape_of(Storage node)
cpdef tuple key_children(Storage node)
