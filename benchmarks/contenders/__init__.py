"""Each module has `structs(count)` and `others(inputs)`, which give seconds or bytes by row."""
