import re

import pytest

from tests.support import require_vulkan, run
from tests.toy_compiler.test_enums import OPTION
from tests.toy_compiler.test_generics import output
from tests.toy_compiler.test_programs import check_error, toy
from toy.driver import compile_file

COMMON = """
    struct Pair<A, B> { a: A, b: B }
    fn id<T>(it: T) -> T { return it; }
    fn max<T>(a: T, b: T) -> T { return a > b ? a : b; }
    fn size<T>(it: T) -> int { return sizeof(T); }
    fn none<T>() -> Option<T> { return Option::None; }
    fn or<T>(it: Option<T>, b: T) -> T { match (it) { Some(a) => return a; _ => return b; } }
"""


def test_typed_arguments_decide_and_then_the_result_and_then_constants(tmp_path):
    source = """
        fn say(n: i8) -> i8 { print(n); return n; }
        fn main() {
            let small: i16 = 7;
            let wanted: u8 = max(200, 3);
            let empty: Option<f32> = none();
            print(size(max(-3, small)), size(max(small, 3)), size(max(1, 2)), max(1, 2.5), wanted);
            print(or(Option::None, 4), size(or(Option::Some(1), small)), or(empty, 0.5));
            print(size(Pair { b: small, a: true }), size(Option::Some(Option::Some(true))));
            print(max(say(1), say(2)), *or(Option::Some(&small), null));
        }
    """
    assert output(tmp_path, OPTION + COMMON + source) == "2 2 8 2.5 200\n4 2 0.5\n4 1\n1\n2\n2 7\n"


def test_a_parameter_is_found_in_every_kind_of_type(tmp_path):
    source = """
        fn flip<A, B>(pair: Pair<A, B>) -> Pair<B, A> { return Pair { a: pair.b, b: pair.a }; }
        fn deep<A, B, C>(it: (*A, [2]B), f: fn([]B) -> C) -> C { return f(it.1[*it.0:]); }
        fn through<T>(p: *T) -> T { return *p; }
        fn then<A, B, C>(f: fn(A) -> B, g: fn(B) -> C) -> fn(A) -> C {
            return fn(it: A) -> C { return g(f(it)); };
        }
        fn twice<T>(it: T, f: fn(T) -> T) -> T { return f(f(it)); }
        global same: fn(u8) -> u8 = id;
        fn main() {
            let reference: &int = new 1;
            print(flip(flip(flip(Pair { a: 1, b: true }))).a, through(reference), same(255));
            print(deep((new 1, [0.5, 1.5]), fn(s: []float) -> float { return s[0]; }));
            let wide = fn(n: u8) -> (int, int, int) { return (1, 2, n as int); };
            print(then(same, wide)(9).2, twice(*reference, id));
        }
    """
    assert output(tmp_path, OPTION + COMMON + source) == "true 1 255\n1.5\n9 1\n"


def test_all_files_share_one_instance_for_each_list_of_arguments(tmp_path):
    (tmp_path / "keep.toy").write_text(
        "struct S { n: int } fn keep<T>(it: T) -> fn() -> T { return fn() -> T { return it; }; }"
    )
    for name in "ab":
        (tmp_path / f"{name}.toy").write_text(
            f'import "keep.toy"; fn {name}() -> int {{ return keep(S {{ n: 2 }})().n; }}'
        )
    source = """
        import "a.toy"; import "b.toy";
        struct Own { n: int }
        fn main() { print(a() + b(), keep(S { n: 3 })().n, keep(Own { n: 4 })().n); }
    """
    assert output(tmp_path, source) == "4 3 4\n"
    text = compile_file(tmp_path / "main.toy")
    assert len(re.findall(r'define .*@"toy\.keep\.\w{32}"', text)) == 2


def test_gdb_names_an_instance(tmp_path):
    source = "fn main() { let a = [7]; max(1.5, 2); id(a[:]); }"
    (tmp_path / "main.toy").write_text(OPTION + COMMON + source)
    text = compile_file(tmp_path / "main.toy", debug=True)
    run("clang-22", "-w", "-xir", "-", "-o", tmp_path / "a", input=text)
    commands = ["break main.toy:4", "break main.toy:5", "run", "c", "p *it.items", "p it.length"]
    options = [f"-ex={it}" for it in commands]
    printed = run("gdb", "-nx", "-batch", *options, tmp_path / "a", warns=True).decode()
    assert "max<float> (a=1.5, b=2)" in printed and printed.endswith("$1 = 7\n$2 = 1\n")


def test_a_kernel_calls_an_instance(tmp_path):
    require_vulkan()
    source = """
        global out: [2]int;
        kernel fn k(i: int) { out[i] = max(i, 0) + max(0.5, 2) as int; }
        fn main() { launch(k, 2); print(out[0], out[1]); }
    """
    (tmp_path / "main.toy").write_text(OPTION + COMMON + source)
    assert toy("run", "--device", "vulkan", tmp_path / "main.toy").stdout == b"2 3\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("fn f(a: int, b: bool) { max(a,\n^b); }", "expected int, found bool"),
        ("fn f(a: u8) { max(^256, a); }", "256 does not fit in u8"),
        ("fn f(a: *int) { or(^a, 1); }", "expected Option<T>, found *int"),
        (
            "fn g<A, B>(a: A, p: Pair<A, B>) {} fn f(a: i8, p: Pair<u8, int>) { g(a, ^p); }",
            "expected Pair<i8, B>, found Pair<u8, int>",
        ),
        ("fn g<T>(p: (T, T)) {} fn f() { g(^(1, true)); }", "expected (T, T), found (int, bool)"),
        ("fn f(a: int) -> bool { return ^id(a); }", "expected bool, found int"),
        ("fn f() { ^none(); }", "cannot infer T"),
        ("fn f() { let g = ^id; }", "cannot infer T"),
        ("fn g<R>(it: fn() -> R) {} fn f() { g(^f); }", "cannot infer R; this function gives no"),
        ("fn g<R>(it: fn() -> R, all: [1]R) {} fn f() { g(^f, [1]); }", "cannot infer R"),
        ("fn f() { ^Pair { a: 1 }; }", "cannot infer B; give one type for each parameter"),
        ("fn f() { Pair { a: 1, b: 2, ^c: 3 }; }", "Pair<int, int> has no field c"),
        ("fn f() { Option::^Any(1); }", "Option<T> has no variant Any"),
        ("fn f() { id(^null); }", "needs a pointer type"),
        ("fn f() { id(^f()); }", "gives no value"),
        ("fn f() { ^max(1); }", "expected 2 arguments, found 1"),
        ("fn f() { &^id; }", "has no address"),
        ("fn g<T>(a: T) { a ^+ a; } fn f() { g(true); }", "on bool (in g<bool>, used at "),
        ("opaque struct H; fn g<T>(p: *T) -> ^T {} fn f(p: *H) { g(p); }", "H cannot be used by"),
        ("fn g<T>(a: T) { ^g((a, a)); } fn f() { g(1); }", "ever larger arguments"),
        ("fn g<T>(a: *T) { ^g(new [a]); g(&a); } fn f() { g(new 1); }", "ever larger arguments"),
        ("fn g<T, ^U>(a: T) {}", "U is not in the signature"),
        ("fn g<T, ^T>(a: T) {}", "two parameters are called T"),
        ("fn g<T>(a: T, b: ^U) {}", "there is no type called U"),
        ("fn ^id() {}", "already defined"),
        ("global g: int; fn ^g<T>(a: T) {}", "already defined"),
        ("export fn g^<T>(a: T) {}", "`export fn` cannot be generic"),
        ('import "one.toy"; import ^"generic_function.toy";', "shared is defined both at"),
    ],
)
def test_errors(tmp_path, source, cause):
    check_error(tmp_path, OPTION + COMMON + source, cause)


def test_an_instance_does_not_see_the_names_of_its_user(tmp_path):
    (tmp_path / "library.toy").write_text("fn f<T>(it: T) {\n  mine(); }")
    (tmp_path / "main.toy").write_text('import "library.toy"; fn mine() {} fn main() { f(1); }')
    said = toy("run", tmp_path / "main.toy").stderr.decode().replace(f"{tmp_path}/", "")
    assert said == (
        "library.toy:2:3: error: there is no variable or function called mine "
        "(in f<int>, used at main.toy:1:48)\n"
    )
