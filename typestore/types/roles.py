"""Where LLVM 22 lets a type stand. Each type carries the set of its roles, as bits."""

FIELD = 1
ARRAY_ELEMENT = 2
VECTOR_ELEMENT = 4
PARAMETER = 8
RESULT = 16
POINTEE = 32
TARGET_PARAMETER = 64
# A field of a debug node, which no type can be.
DEBUG_FIELD = 128

VALUE = FIELD | ARRAY_ELEMENT | PARAMETER | RESULT | POINTEE | TARGET_PARAMETER
SCALAR = VALUE | VECTOR_ELEMENT
OPAQUE_POINTER = SCALAR & ~POINTEE
FUNCTION = POINTEE | TARGET_PARAMETER
SPECIAL = {
    "void": TARGET_PARAMETER | RESULT,
    "label": TARGET_PARAMETER,
    "metadata": TARGET_PARAMETER | PARAMETER,
    "token": TARGET_PARAMETER | PARAMETER | RESULT,
    "x86_amx": TARGET_PARAMETER | PARAMETER | RESULT | FIELD,
}

# For each role: what a message calls the place, and the rule to follow there.
PLACES = {
    FIELD: (
        "struct field {}",
        "a field cannot be void, label, metadata, token or a function (use a pointer)",
    ),
    ARRAY_ELEMENT: (
        "an array's element",
        "an element cannot be void, label, metadata, token, x86_amx or a function (use a pointer)",
    ),
    VECTOR_ELEMENT: (
        "a vector's element",
        "use an integer, a float or a pointer of LLVM's own, such as ctx.i32",
    ),
    PARAMETER: (
        "function parameter {}",
        "a parameter cannot be void, label or a function (use a pointer)",
    ),
    RESULT: (
        "a function's result",
        "a result cannot be label, metadata or a function (use a pointer)",
    ),
    POINTEE: (
        "a pointee",
        "nothing points at ptr, void, label, metadata, token or x86_amx (use plain ptr)",
    ),
    TARGET_PARAMETER: ("type parameter {}", "any type will do"),
}
