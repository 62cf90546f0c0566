cpdef rebuild_as(kind, context, shape, children, transaction)
