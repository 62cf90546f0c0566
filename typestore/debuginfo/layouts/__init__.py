"""The source's structs, classes and unions, as a module's debug types describe them."""
