import subprocess
import sys

import pytest

from tests.support import ROOT, require_libclang, run
from toy.driver import compile_file
from toy.lexer import CompileError

PROGRAMS = sorted((ROOT / "examples/toy/programs").glob("*.toy"))


def toy(*arguments):
    command = [sys.executable, "-m", "toy", *arguments]
    return subprocess.run(command, cwd=ROOT / "examples", capture_output=True)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_prints_the_same_through_the_jit_and_lli(program):
    if 'extern "' in program.read_text():
        require_libclang()
    expected = program.with_suffix(".out").read_bytes()
    done = toy("run", "--expensive-checks", program)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, b"")
    text = compile_file(program, debug=True)
    # What LLVM is told of references and tags must be true, or the optimizer breaks the program.
    assert run("lli-22", input=run("opt-22", "-O2", "-S", input=text).decode()) == expected
    assert run("lli-22", input=text) == expected and "thread_local" not in text


def test_only_a_program_with_a_header_needs_libclang():
    script = "import sys; sys.modules['clang'] = None; from toy.__main__ import main; exit(main())"
    for name, status, said in [("list", 0, b"reversed"), ("shares", 2, b"typestore[headers]")]:
        command = [sys.executable, "-c", script, "run", f"toy/programs/{name}.toy"]
        done = subprocess.run(command, cwd=ROOT / "examples", capture_output=True)
        assert done.returncode == status and said in done.stdout + done.stderr


def test_gdb_sees_the_field_names(tmp_path):
    text = toy("emit", "-g", "toy/programs/list.toy").stdout
    run("clang-22", "-w", "-g", "-xir", "-", "-o", tmp_path / "list", input=text)
    printed = run("gdb", "-nx", "-batch", "-ex", "ptype struct Node", tmp_path / "list", warns=True)
    assert printed.split() == b"type = struct Node { i64 value; struct Node *next; }".split()


LIBRARIES = {
    "one": "struct P { x: int } fn shared() {}",
    "other_body": "struct P { x: float }",
    "other_names": "struct P { y: int }",
    "generic": "struct P<T> { x: T }",
    "other_generic": "struct P<T> { y: T }",
    "other_parameters": "struct P<T, U> { x: T }",
    "other_function": "fn shared() {}",
    "generic_function": "fn shared<T>(it: T) -> T { return it + unknown(); }",
}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("fn main() { let x = 1 ^}", "expected ';', found '}'"),
        ("fn main() { ^$ }", "unexpected '$'"),
        ('fn main() { print(^"a); }', "never closed"),
        ("fn main() { let x: int = ^true; }", "expected int, found bool"),
        ("fn main() { let x: i8 = ^128; }", "128 does not fit in i8"),
        ("fn main() { let x = ^99999999999999999999; }", "too large"),
        ("fn main() { let x: u8 = ^-1; }", "-1 does not fit in u8"),
        ("fn main() { let x: int = ^9223372036854775808; }", "does not fit in int"),
        ("fn main() { let x = ^-9223372036854775809; }", "does not fit in int"),
        ("fn f(a: u32) { ^-a; }", "- does not work on u32, which has no sign"),
        ("fn f(a: u32, b: i32) { a ^< b; }", "expected u32, found i32"),
        ("fn f(a: u64) -> usize { return ^a; }", "expected usize, found u64"),
        ("fn f(a: [2]int) { a[^0.5]; }", "expected an integer, found float"),
        ('fn main() { let s = ^"a"; }', "a string can only be printed"),
        ("fn main() { ^y = 1; }", "no variable or function called y"),
        ("fn main() { ^main(1); }", "expected 0 arguments, found 1"),
        ("fn main() { let ^x = main(); }", "this gives no value"),
        ("fn main() { let ^x = null; }", "needs a pointer type"),
        ("fn main() { let p = (1, 2); print(p.^2); }", "(int, int) has no field 2"),
        ("fn main() { let a = [1]; print(a[^1]); }", "[1]int has no element 1"),
        ("fn main() { print(true ^+ true); }", "+ does not work on bool"),
        ("fn main() { ^1 = 2; }", "has no address"),
        ("fn main() { print(^main); }", "fn() cannot be printed"),
        ("fn ^f() -> int { if (true) { return 1; } }", "can end without returning int"),
        ("fn ^f() -> int { while (true) { break; } }", "can end without returning int"),
        ("fn main() { ^break; }", "this break is not in a loop"),
        ("fn main() { while (true) { fn() { ^continue; }; } }", "this continue is not in a loop"),
        ("kernel fn ^k(i: i32) {}", "a kernel takes one int, and returns nothing"),
        ("fn f(i: int) {} fn main() { ^launch(f, 1); }", "the name of a `kernel fn`"),
        ("fn ^main(x: int) {}", "`fn main()` with no parameters"),
        ("struct S { a: ^T }", "there is no type called T"),
        ("struct S {}\nstruct ^S {}", "the type S is already defined, at "),
        ("struct S { a: int, ^a: int }", "two fields are called a"),
        ("struct A { ^b: B }\nstruct B { a: [2]A }", "holds itself"),
        ("opaque struct H; struct S { ^h: (int, H) }", "field 1 → %H has no body"),
        ("opaque struct H; fn f(h: ^H) {}", "H cannot be used by value"),
        ("opaque struct H; fn f(h: *H) { let x = ^*h; }", "H cannot be used by value"),
        ("global ^g: [9223372036854775807]int;", "2**64 bits"),
        ("fn main() { let a: [9999]int; let b = ^a; }", "too large to copy"),
        ("global a: int; global b: int = ^a;", "must be a constant"),
        (
            "thread_local t: [2]int; global ^p: (int, *int) = (1, &t[1]); fn main() {}",
            "thread-local t",
        ),
        (
            'import "one.toy"; import ^"other_body.toy";',
            "{ i64 } in the destination, and { double }",
        ),
        ('import "one.toy"; import ^"other_names.toy";', "P's fields"),
        ('import "one.toy"; import ^"other_function.toy";', "shared is defined both at"),
        ('import "one.toy"; struct ^P { x: int }', "already defined, by an import"),
        ('import ^"absent.toy";', "No such file"),
    ],
)
def test_an_error_has_file_line_column_and_cause(tmp_path, source, cause):
    check_error(tmp_path, source, cause)


def check_error(tmp_path, source, cause):
    """In the source, `^` stands where the error should point."""
    for name, text in LIBRARIES.items():
        (tmp_path / f"{name}.toy").write_text(text)
    path = tmp_path / "main.toy"
    path.write_bytes(source.replace("^", "").replace("\n", "\r\n").encode("utf-8-sig"))
    lines = source.partition("^")[0].split("\n")
    with pytest.raises(CompileError) as caught:
        compile_file(path)
    assert str(caught.value).startswith(f"{path}:{len(lines)}:{len(lines[-1]) + 1}: error: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('import "main.toy";', b"imports itself"),
        ("fn main() { print(" + "(" * 5000, b"nested too deeply"),
    ],
    ids=["import", "depth"],
)
def test_there_is_no_traceback(tmp_path, source, cause):
    (tmp_path / "main.toy").write_text(source)
    done = toy("run", tmp_path / "main.toy")
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count(b"\n") == 1
