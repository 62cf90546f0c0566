from typestore.formats.llvm.lexer cimport LlvmScanner

cdef set _GLOBAL_KINDS, _SIMPLE_CONSTANTS, _TAKE_A_STRING, _TAKE_A_CONSTANT
cdef frozenset _PROPERTIES
cdef dict CLOSERS

cpdef skip_entity(LlvmScanner scanner)
cpdef skip_typed_constant(LlvmScanner scanner)
cpdef skip_metadata_node(LlvmScanner scanner)
cdef _skip_function(LlvmScanner scanner)
cdef bint _at_name_or_string(LlvmScanner scanner) except -1
cdef _skip_global(LlvmScanner scanner)
cdef _skip_type(LlvmScanner scanner)
cdef _skip_constant(LlvmScanner scanner)
cdef bint _skip_property(LlvmScanner scanner) except -1
cdef bint _skip_attachment(LlvmScanner scanner) except -1
cdef _skip_metadata(LlvmScanner scanner)
cdef _skip_use_list_order(LlvmScanner scanner)
cdef _skip_name_and_equals(LlvmScanner scanner)
cdef _skip_brackets(LlvmScanner scanner, str opener)
cdef _skip_word(LlvmScanner scanner, str expected)
cdef bint _is_number(str token) except -1
cdef _skip_number(LlvmScanner scanner)
