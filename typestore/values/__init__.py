"""Python values to and from the bytes that a target holds them in: `pack` and `unpack`."""
