"""Writes any sized type as C.

`twins` picks the C type with the same layout among the candidates that `bodies` makes, and `routes`
tells whether C passes it as `lower_call` says. `outline` finds what the declarations reach, and
`header` writes that in order, with `definitions` and `identifiers`.
"""

from typestore.c.writing.header import format_header

__all__ = ["format_header"]
