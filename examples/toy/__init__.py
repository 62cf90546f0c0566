"""A toy compiler whose types are typestore's. docs/toy.md walks through it, a file to a stage."""
