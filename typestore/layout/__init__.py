"""Sizes, alignments and offsets, as LLVM 22 works them out for a data layout."""
