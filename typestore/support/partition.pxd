cimport cython

from typestore.support.refinement cimport Groups, refine

@cython.locals(known=list, classes=list, parts=list, node=Py_ssize_t, position=Py_ssize_t)
cdef list _classes(list labels, list starts, list children)

@cython.locals(content=list)
cdef tuple _content(label, list parts, list known)

@cython.locals(incoming=Groups, node=Py_ssize_t, count=Py_ssize_t, at=int, parent=Py_ssize_t)
cdef list _reaching_no_cycle(list starts, list children)
