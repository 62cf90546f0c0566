cpdef str free_name(context, str name, is_taken, suffixes)
cpdef str free_name_for_a_copy(context, str name, is_taken)
