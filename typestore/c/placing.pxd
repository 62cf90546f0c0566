cimport cython

# An offset in bits may pass 2**64, so the numbers stay Python's.
cpdef round_up(value, multiple)
@cython.locals(placed=list)
cpdef tuple place_like_gcc(model, bint is_union, tuple body, list inners)
