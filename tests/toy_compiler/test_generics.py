import pytest

from tests.support import ROOT, run
from tests.toy_compiler.test_programs import check_error
from toy.driver import compile_file, compile_to_ssa
from toy.toy_types import Instance, pointer

EXAMPLE = ROOT / "examples/toy/programs/generics.toy"


def output(tmp_path, source, debug=True):
    (tmp_path / "main.toy").write_text(source)
    text = compile_file(tmp_path / "main.toy", expensive_checks=True, debug=debug)
    return run("lli-22", input=text).decode()


def test_the_files_share_one_instance():
    root = compile_to_ssa(EXAMPLE).units[-1]
    of_int = pointer(Instance(root.ctx, root.templates["List"], (root.ctx.i64,)))
    assert root.symbols["range"].signature.result is of_int
    assert root.symbols["sum"].signature.params[1] is of_int
    assert [it for it in root.ctx.structs if it.startswith("List<int>")] == ["List<int>"]


def test_an_instance_is_lowered_only_when_it_is_needed(tmp_path):
    """Each `Nest` points at larger ones, without end."""
    source = """
        struct Nest<T> { value: T, wider: *Nest<(T, T)>, deeper: *Nest<Nest<T>> }
        fn main() {
            let nest = Nest<i8> { value: 1, wider: new Nest<(i8, i8)> { value: (2, 3) } };
            print(nest.wider.value.1, nest.deeper == null);
        }
    """
    assert output(tmp_path, source, debug=False) == "3 true\n"
    lowered = compile_to_ssa(tmp_path / "main.toy").units[-1].ctx.structs
    assert set(lowered) == {"Nest<i8>", "Nest<(i8, i8)>"}


def test_gdb_sees_an_instance(tmp_path):
    text = compile_file(EXAMPLE, debug=True)
    run("clang-22", "-w", "-g", "-xir", "-", "-o", tmp_path / "a", input=text)
    command = "ptype struct 'List<int>'"
    printed = run("gdb", "-nx", "-batch", "-ex", command, tmp_path / "a", warns=True)
    assert (
        printed.split() == b"type = struct List<int> { i64 value; struct List<int> *next; }".split()
    )


def test_angle_brackets_and_comparisons_are_told_apart(tmp_path):
    source = """
        struct Box<T,> { value: T }
        fn both(a: bool, b: bool) -> bool { return a && b; }
        fn boxed(a: int) -> Box<Box<int>> { return Box<Box<int>>{ value: Box<int>{ value: a } }; }
        fn main() {
            let a = 1; let b = 2;
            let box: Box<Box<int>>= boxed(5);
            print(both(a < b, b > a), a as i32 < 2, a < Box<int> { value: 3 }.value, b >= a);
            print(&box as *Box<int>==null, (&box as *Box<int>).value);
        }
    """
    assert output(tmp_path, source) == "true true true true\nfalse 5\n"


def test_parameters_do_not_mix_with_other_names(tmp_path):
    source = """
        struct Outer { inner: Flip<T, i8> }
        struct Flip<A, B> { pair: Pair<B, A>, fixed: Pair<i16, A>, own: Pair<A, B> }
        struct Pair<A, B> { a: A, b: B }
        struct Box<T> { value: T, again: *Box<int> }
        struct T { wide: [3]int, back: *Box<T> }
        global outer: Outer = Outer { inner: Flip<T, i8> { pair: Pair<i8, T> { a: 4 } } };
        thread_local mine: Box<f32>;
        fn main() {
            mine.value = 0.5;
            outer.inner.pair.b.wide[2] = 9;
            print(outer.inner.pair.a, outer.inner.pair.b.wide[2], mine.value);
            print(sizeof(Box<T>), sizeof(Box<i8>), sizeof(Outer));
        }
    """
    assert output(tmp_path, source) == "4 9 0.5\n40 16 120\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("struct L<T> {} global g: ^L;", "one type for each parameter of L<T>"),
        ("struct L<T> {} global g: ^L<int, int>;", "one type for each parameter of L<T>"),
        ("struct L<T> {} fn f() { ^L {}; }", "one type for each parameter of L<T>"),
        ("struct S {} global g: ^S<int>;", "S is not generic"),
        ("struct L<T> { a: ^T<int> }", "T is not generic"),
        ("struct L<T> { a: ^U }", "there is no type called U"),
        ("struct L<T> {} global g: ^T;", "there is no type called T"),
        ("struct L<^> {}", "expected a name"),
        ("struct L<T, ^T> {}", "two parameters are called T"),
        ("struct L<T> { a: T, ^a: T }", "two fields are called a"),
        ("struct L<T> {} struct ^L {}", "already defined, at"),
        ("opaque struct L; struct ^L<T> {}", "already defined, at"),
        ("struct L<T> {} fn f(a: L<int>) { let b: L<i8> = ^a; }", "expected L<i8>, found L<int>"),
        ("struct L<T> { a: T } fn f(a: L<int>) { a.^b; }", "L<int> has no field b"),
        ("fn f(a: fn()) { a.^0; }", "fn() has no field 0"),
        ("struct L<T> { a: [1]L<T> } global ^g: L<int>;", "itself"),
        ("struct B<T> { a: T } struct S { ^b: B<S> }", "itself"),
        ("opaque struct H; struct B<T> { a: T } global ^g: B<H>;", "%H has no body"),
        ("struct L<T> { a: L<*T> } global ^g: L<int>;", "ever larger arguments"),
        ("struct L<T> { a: L<(T, T)>, b: L<L<T>> } global ^g: L<int>;", "ever larger arguments"),
        ('import "generic.toy"; import ^"other_generic.toy";', "disagrees with an earlier one"),
        ('import "generic.toy"; import ^"other_parameters.toy";', "has another P"),
        ('import "generic.toy"; import ^"one.toy";', "P is a plain struct in one import"),
        ('import "one.toy"; import ^"generic.toy";', "P is a plain struct in one import"),
        ('import "generic.toy"; struct ^P<T> { x: T }', "already defined, by an import"),
    ],
)
def test_errors(tmp_path, source, cause):
    check_error(tmp_path, source, cause)
