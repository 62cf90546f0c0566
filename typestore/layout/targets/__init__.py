"""From a target triple, such as `x86_64-linux-gnu`, to the data layout that clang 22 uses."""

from typestore.layout.targets.host import host_triple
from typestore.layout.targets.identity import Target, target_named
from typestore.layout.targets.layouts import layout_of
from typestore.layout.targets.triples import Triple, parse_triple

__all__ = ["Target", "Triple", "host_triple", "layout_of", "parse_triple", "target_named"]
