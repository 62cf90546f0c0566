"""What a target says of one type. `layout` fills it in, and every output reads it."""
