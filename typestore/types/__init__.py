"""LLVM's kinds of type, and the `Context` that makes them."""
