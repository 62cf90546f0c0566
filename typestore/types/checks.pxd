cimport cython

from typestore.engine.table cimport first_invalid_child
from typestore.types.node cimport Node

@cython.locals(position=Py_ssize_t)
cpdef check_children(context, tuple children, int role, Py_ssize_t start=*)
cpdef check_held(Node node)
