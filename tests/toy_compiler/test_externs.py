import subprocess

import pytest

from tests.support import run
from tests.toy_compiler.test_programs import check_error, toy
from toy.driver import compile_file

# Each type in the toy and in C, a value, the parts to print, and what they print.
SHAPES = [
    ("bool", "_Bool", "true", ["it"], "true"),
    ("i8", "signed char", "-3", ["it"], "-3"),
    ("f32", "float", "1.5", ["it"], "1.5"),
    ("(i32, f32)", "struct { int a; float b; }", "(7, 0.5)", ["it.0", "it.1"], "7 0.5"),
    ("(f32, f32)", "struct { float a, b; }", "(1, 2)", ["it.0", "it.1"], "1 2"),
    ("(bool, float)", "struct { _Bool a; double b; }", "(true, 2)", ["it.0", "it.1"], "true 2"),
    (
        "Box<[3]int>",
        "struct { long long a[3]; }",
        "Box<[3]int> { value: [4, 5, 6] }",
        ["it.value[0]", "it.value[2]"],
        "4 6",
    ),
    (
        "Tight",
        "struct __attribute__((packed)) { signed char a; int b; }",
        "Tight { a: 1, b: 70000 }",
        ["it.a", "it.b"],
        "1 70000",
    ),
    ("u8", "unsigned char", "200", ["it"], "200"),
    ("[3]f32", "struct { float a[3]; }", "[1, 2, 3]", ["it[0]", "it[2]"], "1 3"),
    ("()", "struct {}", "()", ["0"], "0"),
    ("(fn() -> int, u8)", "struct { void *a, *b; char c; }", "(six, 7)", ["it.0()"], "6"),
    ("Maybe<&int>", "long *", "Maybe::Yes(new 8)", ["behind(it)"], "8"),
    ("Maybe<f32>", "struct { int tag; float a; }", "Maybe::Yes(1.5)", ["inside(it)"], "1.5"),
]
DEFINITIONS = """
    struct Box<T> { value: T }
    packed struct Tight { a: i8, b: i32 }
    enum Maybe<T> { No, Yes(value: T) }
    fn six() -> int { return 6; }
    fn behind(it: Maybe<&int>) -> int { match (it) { No => return 0; Yes(a) => return *a; } }
    fn inside(it: Maybe<f32>) -> f32 { match (it) { No => return 0; Yes(a) => return a; } }
"""


def test_values_pass_through_c_and_its_callback(tmp_path):
    """The integers around each value come out wrong if the value took the wrong registers."""
    c_lines, calls = [], []
    toy_lines = [DEFINITIONS]
    for n, (of, in_c, value, parts, _) in enumerate(SHAPES):
        c_lines += [
            f"typedef {in_c} T{n};",
            f"T{n} pass{n}(int a, T{n} x, int b, T{n} f(int, T{n}, int)) {{ return f(b, x, a); }}",
        ]
        shown = ", ".join(parts)
        toy_lines += [
            f"extern fn pass{n}(a: i32, x: {of}, b: i32, f: fn(i32, {of}, i32) -> {of}) -> {of};",
            f"fn back{n}(a: i32, it: {of}, b: i32) -> {of} {{ print(a, {shown}, b); return it; }}",
        ]
        calls.append(f"{{ let it = pass{n}(1, {value}, 2, back{n}); print({shown}); }}")
    (tmp_path / "library.c").write_text("\n".join(c_lines))
    (tmp_path / "main.toy").write_text("\n".join([*toy_lines, "fn main() {", *calls, "}"]))
    (tmp_path / "main.ll").write_text(compile_file(tmp_path / "main.toy", expensive_checks=True))
    run("clang-22", "-w", "-O1", tmp_path / "main.ll", tmp_path / "library.c", "-o", tmp_path / "a")
    printed = subprocess.check_output(tmp_path / "a", text=True)
    assert printed == "".join(f"2 {text} 1\n{text}\n" for *_, text in SHAPES)


def test_an_extern_is_a_function_like_any_other(tmp_path):
    """It can be a value and a callback, be declared twice, and be one that the toy itself calls."""
    (tmp_path / "library.toy").write_text("extern fn labs(n: int) -> int;")
    (tmp_path / "main.toy").write_text("""
        import "library.toy";
        extern fn labs(n: int) -> int;
        extern fn calloc(count: int, size: int) -> *[2][2]i8;
        extern fn strcmp(a: *i8, b: *i8) -> i32;
        extern fn qsort(items: *[2][2]i8, count: int, size: int, compare: fn(*i8, *i8) -> i32);
        fn main() {
            let extern = labs;
            let words = calloc(2, 2);
            words[0][0] = 98;
            words[1][0] = 97;
            qsort(words, 0, 2, null);
            let sort = qsort;
            sort(words, 2, 2, strcmp);
            print(extern(-4), words[0][0], *new 5);
        }
    """)
    done = toy("run", "--expensive-checks", tmp_path / "main.toy")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"4 97 5\n", b"")


def test_a_missing_c_function_is_an_error(tmp_path):
    (tmp_path / "main.toy").write_text("extern fn absent(); fn main() { absent(); }")
    done = toy("run", tmp_path / "main.toy")
    assert done.returncode == 2 and b":1:11: error: no loaded library has" in done.stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("extern fn f() ^{}", "expected ';'"),
        ("opaque struct H; extern fn f(a: ^H);", "H cannot be used by value"),
        ("extern fn f(); extern fn ^f(a: int);", "already defined"),
        ("extern fn f(); fn ^f() {}", "already defined"),
        ("extern fn ^main();", "a program needs a `fn main()`"),
        (
            "extern fn f(g: fn(int)); fn main() { f(^main); }",
            "expected *extern fn(int), found fn()",
        ),
        ("extern fn f(g: fn()); fn h(g: fn()) { f(^g); }", "C cannot call a closure"),
        ("extern fn f(g: fn()); fn h(a: int) { f(^fn() { a = 1; }); }", "C cannot call a closure"),
    ],
)
def test_errors(tmp_path, source, cause):
    check_error(tmp_path, source, cause)
