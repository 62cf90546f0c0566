"""The names of C's scalar types, and what is true of them on every target."""

# The size of each integer type in bytes. A target may make `int` and the longer ones smaller.
INTEGER_SIZES = {
    "_Bool": 1,
    "signed char": 1,
    **{
        sign + name: size
        for name, size in {"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8}.items()
        for sign in ("", "unsigned ")
    },
    "__int128": 16,
    "unsigned __int128": 16,
}
FLOATS = ("float", "double", "long double")
COMPLEX_PARTS = {f"{name} _Complex": name for name in FLOATS}
OPTIONAL_FLOATS = ("_Float16", "__bf16", "__float128")
NAMES = ("void", *INTEGER_SIZES, *FLOATS, *COMPLEX_PARTS, *OPTIONAL_FLOATS)
