import subprocess

import pytest

from tests.support import run
from tests.toy_compiler.test_generics import output
from tests.toy_compiler.test_programs import check_error
from toy.driver import compile_file


def test_a_slice_shares_the_elements_of_its_array(tmp_path):
    source = """
        struct Holder { tag: u8, items: [3]i16 }
        global fixed: Holder = Holder { items: [1, 2, 3] };
        global end: []i16 = fixed.items[3:];
        thread_local mine: [2](i8, int);
        fn tail(items: []i16) -> []i16 { return items[1:]; }
        fn main() {
            let two: u8 = 2;
            tail(fixed.items[:])[1] = 30;
            mine[1:][0].1 = 8;
            let rows = [fixed.items[:two], fixed.items[two:], end, (new fixed.items)[1:2]];
            let all = &rows[:][1];
            print(len(rows), len(rows[0]), all[0], len(rows[2]), rows[3][0], mine[1].1);
        }
    """
    assert output(tmp_path, source) == "4 2 30 0 2 8\n"


def test_every_index_and_range_is_checked(tmp_path):
    """The program takes its operation and numbers from the environment."""
    (tmp_path / "main.toy").write_text("""
        extern fn getenv(name: *i8) -> *i8;
        extern fn atol(text: *i8) -> int;
        fn main() {
            let array = [10, 11, 12];
            let a = atol(getenv("A"));
            print("start");
            if (getenv("B") == null) { print(array[1:][a]); return; }
            let part = getenv("OF_ARRAY") == null ? array[:][a:b()] : array[a:b()];
            print(len(part), len(part) > 0 ? part[0] : 0);
        }
        fn b() -> int { return atol(getenv("B")); }
    """)
    text = compile_file(tmp_path / "main.toy")
    run("clang-22", "-w", "-O2", "-xir", "-", "-o", tmp_path / "a", input=text)

    def check(expected, line, **variables):
        env = {name: str(it) for name, it in variables.items()}
        done = subprocess.run(tmp_path / "a", env=env, capture_output=True, text=True)
        if expected is None:
            assert (done.returncode, done.stdout) == (1, "start\n")
            assert f"main.toy:{line}:" in done.stderr and done.stderr.endswith("out of bounds\n")
        else:
            assert (done.returncode, done.stdout, done.stderr) == (0, f"start\n{expected}\n", "")

    for a in range(-1, 5):
        check(11 + a if 0 <= a < 2 else None, 8, A=a)
        for b in range(-1, 5):
            expected = f"{b - a} {(10 + a) * (b > a)}" if 0 <= a <= b <= 3 else None
            check(expected, 9, A=a, B=b)
            check(expected, 9, A=a, B=b, OF_ARRAY=1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("fn f(a: [2]int) { a^[:3]; }", "this slice of [2]int needs 0 <= 3 <= 2"),
        ("fn f(a: []int) { a^[2:1]; }", "needs 0 <= 2 <= 1"),
        ("fn f(a: []int) { a[^0.5:]; }", "expected an integer, found float"),
        ("fn f(a: int) { a^[:]; }", "expected an array or a slice, found int"),
        ("fn f(a: int) { len(^a); }", "expected an array or a slice, found int"),
        ("fn f() { ^[1, 2][:]; }", "has no address"),
        ("fn f(a: [2]i8) -> []int { return a^[:]; }", "expected []int, found []i8"),
        ("fn f(a: []int) { a.^length = 9; }", "[]int has no field length"),
        ("fn f() { let ^a: []int; }", "[]int has no zero"),
        ("opaque struct H; fn f(a: []H) { a^[1:]; }", "H cannot be used by value"),
        ("packed struct P { a: i8, b: [2]int } fn f(p: P) { p.b^[:]; }", "must be aligned"),
        ("packed struct P { b: [2]int } fn f(p: P, i: int) { p.b^[i:]; }", "must be aligned"),
        ("global g: [2]int; kernel fn k(i: int) { g^[i:]; } fn main() {}", "cannot use a slice"),
    ],
)
def test_errors(tmp_path, source, cause):
    check_error(tmp_path, source, cause)
