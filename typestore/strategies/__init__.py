"""Hypothesis strategies for types, contexts and data layouts, to test code that uses them.

Whatever they draw passes `verify`, and LLVM 22 reads it. Structs may be recursive, through typed
pointers. A strategy that is given no context makes a new one for each example.
"""

from typestore.strategies.c_types import c_functions, c_records
from typestore.strategies.data_types import data_types
from typestore.strategies.layouts import data_layouts
from typestore.strategies.llvm_types import contexts, structs, types

__all__ = ["c_functions", "c_records", "contexts", "data_layouts", "data_types", "structs", "types"]
