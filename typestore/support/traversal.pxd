# Compiled as it is written: Cython infers the lists and sets.
