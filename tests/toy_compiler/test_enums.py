import pytest

from tests.toy_compiler.test_generics import output
from tests.toy_compiler.test_programs import check_error

OPTION = "enum Option<T> { None, Some(value: T) }\n"


def test_a_value_is_the_same_as_a_constant_and_when_it_is_built(tmp_path):
    """The fields are reordered, and each enum but the innermost has its tag in a niche."""
    source = """
        enum Mixed { A(x: u8, y: int, z: bool), B(pair: (i16, f32)), C }
        enum Only { One(n: i8, nothing: ()) }
        global fixed: Option<Option<Mixed>> = Option::Some(Option::Some(Mixed::A(200, -5, true)));
        fn wrap(it: Mixed) -> Option<Option<Mixed>> { return Option::Some(Option::Some(it)); }
        fn tell(outer: Option<Option<Mixed>>) {
            match (outer) {
                None => print("none");
                Some(inner) => match (inner) {
                    None => print("some none");
                    Some(it) => match (it) {
                        C => print("c");
                        A(x, y, z) => print(x, y, z);
                        B(pair) => print(pair.0, pair.1);
                    }
                }
            }
        }
        fn main() {
            let n = -5;
            let none = Option<Mixed>::None;
            tell(fixed); tell(wrap(Mixed::A(200, n, n < 0))); tell(wrap(Mixed::B((n as i16, 0.5))));
            tell(wrap(Mixed::C)); tell(Option::Some(none)); tell(n < 0 ? Option::None : fixed);
            match (Only::One(n as i8, ())) { One(it, _) => print(it, sizeof(Only)); }
            print(sizeof(Option<Option<Mixed>>));
        }
    """
    assert output(tmp_path, OPTION + source).splitlines() == [
        *["200 -5 true"] * 2, "-5 0.5", "c", "some none", "none", "-5 1", "16",
    ]  # fmt: skip


def test_an_address_in_a_thread_local_can_be_a_payload(tmp_path):
    source = """
        thread_local mine: (int, int);
        fn second(wanted: bool) -> Option<&int> {
            return wanted ? Option::Some(&mine.1) : Option::None;
        }
        fn bump() { match (second(true)) { Some(at) => *at = *at + 1; None => {} } print(mine.1); }
        fn main() { bump(); bump(); run_on(2, bump); }
    """
    assert output(tmp_path, OPTION + source) == "1\n2\n1\n"


def test_a_global_may_be_too_large_to_copy(tmp_path):
    source = """
        struct Big { items: [9999]int, last: Option<u8> }
        global big: Big = Big { last: Option::Some(255) };
        fn main() { match (big.last) { Some(n) => print(big.items[9998], n); _ => {} } }
    """
    assert output(tmp_path, OPTION + source) == "0 255\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("enum ^E {}", "at least one variant"),
        ("enum E { A, ^A }", "two variants are called A"),
        ("enum E { A(x: int, ^x: int) }", "two fields are called x"),
        ("enum E { A, B(^e: Option<E>) }", "holds itself"),
        ("struct E {} enum ^E { A }", "already defined"),
        ("fn f() { ^Option::None; }", "one type for each parameter of Option<T>"),
        ("fn f() { Option<int>::^Any; }", "Option<int> has no variant Any"),
        ("fn f() { int::^Any; }", "int has no variant Any"),
        ("fn f() { Option<int>::^Some; }", "Some has 1 field, not 0"),
        ("fn f() { Option<int>::Some(^true); }", "expected int, found bool"),
        ("fn f() { ^Option<int> {}; }", "Option<int> is not a struct"),
        ("fn f(a: Option<int>) { a.^Some; }", "Option<int> has no field Some"),
        ("fn f(a: Option<int>) { a ^== a; }", "== does not work on Option<int>"),
        ("fn f(a: int) { ^match (a) {} }", "match needs an enum, found int"),
        ("fn f(a: Option<int>) { ^match (a) {} }", "no arm for None, Some"),
        ("fn f(a: Option<int>) { ^match (a) { None => {} } }", "no arm for Some"),
        ("fn f(a: Option<int>) { match (a) { ^Any => {} } }", "has no variant Any"),
        ("fn f(a: Option<int>) { match (a) { ^None(x) => {} } }", "None has 0 fields, not 1"),
        ("fn f(a: Option<int>) { match (a) { None => {} ^None => {} } }", "leave nothing"),
        ("fn f(a: Option<int>) { match (a) { _ => {} ^None => {} } }", "leave nothing"),
        ("enum E { A } fn f(a: E) { match (a) { A => {} ^_ => {} } }", "leave nothing"),
        ("enum E { A(x: i8, y: i8) } fn f(a: E) { match (a) { A(x, ^x) => {} } }", "x twice"),
        ("fn f(a: Option<int>) { match (a) { Some(x) => {} None => ^x; } }", "no variable"),
        ("fn ^f(a: Option<i8>) -> i8 { match (a) { Some(x) => return x; _ => {} } }", "can end"),
        ("fn f() { let ^a: [2]Option<int>; }", "a needs a value, since [2]Option<int> has no zero"),
        ("global ^r: (int, &int);", "r needs a value"),
        ("struct S { r: &S } fn f() { ^S {}; }", "the field r needs a value"),
        ("fn f() { let r: &int = ^null; }", "expected &int, found null"),
        ("fn f() { null ^as &int; }", "cannot be null"),
        ("packed struct P { a: i8, b: int } fn f(p: &P) -> &int { return ^&p.b; }", "be aligned"),
        ("packed struct P { a: (int, int) } fn f(p: *P) { &p.a.1 ^as &int; }", "be aligned"),
        ("fn f(p: *int) -> &int { return ^p; }", "expected &int, found *int"),
    ],
)
def test_errors(tmp_path, source, cause):
    check_error(tmp_path, OPTION + source, cause)
