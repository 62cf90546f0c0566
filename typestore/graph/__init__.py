"""Operations on whole graphs of types. Each is iterative, and close to linear on cyclic graphs."""
