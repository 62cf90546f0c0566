import subprocess

import pytest

from tests.support import require_libclang, run
from tests.toy_compiler.test_generics import output
from tests.toy_compiler.test_programs import check_error
from toy.driver import compile_file
from typestore import c

HEADER = """
#define MOST 0xffffffffffffffffu
#define HALF 0.5
#define NAME "caf\\xe9"
enum color { RED, GREEN = -4 };
typedef unsigned short port;
struct point { int x; _Bool on; union { float real; unsigned bits; }; char name[3]; };
struct flags { int low : 3; };
extern struct point origin;
struct point moved(struct point, port by) __asm__("moved_v2");
_Bool apply(_Bool (*test)(struct point *, double), const char text[]);
int say(const char *, ...);
struct wide { _Alignas(64) char first; };
static inline int inlined(void) { return 1; }
"""
LIBRARY = """
#include "library.h"
struct point origin = {7, 1, {-1}, "ab"};
struct point moved(struct point p, port by) { p.x += by; return p; }
_Bool apply(_Bool (*test)(struct point *, double), const char text[]) {
    return test(&origin, text[0]);
}
"""


@pytest.fixture(autouse=True)
def header(tmp_path):
    require_libclang()
    (tmp_path / "library.h").write_text(HEADER)


def test_a_headers_types_functions_variables_and_constants(tmp_path):
    (tmp_path / "library.c").write_text(LIBRARY)
    (tmp_path / "wrapper.toy").write_text("""
        extern "library.h";
        fn far(p: point) -> point { return moved(p, 65535); }
        fn applied() -> bool {
            return apply(fn(p: *point, n: float) -> bool { return p.on && n == 65; }, "A");
        }
    """)
    (tmp_path / "main.toy").write_text("""
        import "wrapper.toy";
        enum Maybe<T> { No, Yes(value: T) }
        global kept: Maybe<point> = Maybe::Yes(point { x: GREEN, on: true, bits: 5 });
        global x: *i32 = &origin.x;
        fn apply() -> color { return GREEN; }
        fn main() {
            let at = 1;
            let p = far(origin);
            print(p.x, p.on, p.bits, p.name[at], *x, MOST, applied(), apply());
            match (kept) { Yes(it) => print(moved(it, 1).x, it.on, it.bits); No => {} }
            print(moved(point { x: at as i32, on: at == 1, real: 0.5 }, 1).real);
            let shade: i32 = apply();
            print(HALF * 3, NAME, shade);
        }
    """)
    text = compile_file(tmp_path / "main.toy", expensive_checks=True, debug=True)
    (tmp_path / "main.ll").write_text(text)
    run("clang-22", "-w", tmp_path / "main.ll", tmp_path / "library.c", "-o", tmp_path / "a")
    assert subprocess.check_output(tmp_path / "a", encoding="latin-1").splitlines() == [
        "65542 true 3212836864 98 7 18446744073709551615 true -4",
        "-3 true 5",
        "0.5",
        "1.5 café -4",
    ]


def test_a_generic_function_keeps_the_names_of_its_own_file(tmp_path):
    (tmp_path / "wrapper.toy").write_text("""
        extern "library.h";
        fn tagged<T>(it: T) -> (T, int, int) { return (it, GREEN, sizeof(port)); }
    """)
    source = """
        import "wrapper.toy";
        struct port { number: int }
        global GREEN: int = 9;
        fn main() { let it = tagged(port { number: GREEN }); print(it.0.number, it.1, it.2); }
    """
    assert output(tmp_path, source) == "9 -4 2\n"


def test_a_header_is_found_through_cpath_and_read_for_the_target(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/far.h").write_text("long far(void);")
    (tmp_path / "main.toy").write_text('extern "far.h"; fn main() { far(); }')
    monkeypatch.setenv("CPATH", str(tmp_path / "elsewhere"))
    assert 'declare i32 @"far"' in compile_file(tmp_path / "main.toy", c.Abi.for_target("wasm32"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('extern ^"absent.h";', "'absent.h' file not found; add its folder to CPATH"),
        ('extern ^"broken.h";', "line 2, column 6"),
        ("fn f() { ^absent(); }", "no variable or function called absent"),
        ("fn f() { ^inlined(); }", "inlined cannot be used: "),
        ('fn f() { ^say("a"); }', "say is variadic"),
        ("fn f(a: flags) { a.^low; }", "low is a bit-field"),
        ("fn f() { ^new wide {}; }", "needs an alignment of 64; the heap gives 16"),
        ("fn f() { ^RED = 1; }", "has no address"),
        ("fn f(n: int) { moved(origin, ^n); }", "expected C's unsigned short, found int"),
        ("fn f() { apply(^f, null); }", "found fn()"),
        ("global ^p: point = point { real: 1, bits: 1 }; fn main() {}", "give only one"),
        ("kernel fn k(i: int) { let ^p: point; } fn main() {}", "a type from a header"),
    ],
)
def test_errors(tmp_path, source, cause):
    (tmp_path / "broken.h").write_text("int a;\nint b c;")
    check_error(tmp_path, 'extern "library.h";\n' + source, cause)
