"""`diff --source` on what clang and rustc write."""

import json

import pytest

from tests.cli.test_source import compiled
from tests.support import run

ANONYMOUS = "struct s {{ " + "struct {{ " * 140 + "int {}; " + "}}; " * 140 + "}} s;"
LONG = (
    "struct " + "n" * 2500 + "{0} {{ int i; }}; struct s {{ struct " + "n" * 2500 + "{0} *p; }} s;"
)
SWAP, MOVE = ("a, b", "b, a"), "member a: offset 0 -> 4"
METHODS = "struct s {{ virtual void key(); {} }}; void s::key() {{}}"


def changes(cli, text, old, new, language):
    a, b = (compiled(text.format(it), language=language) for it in (old, new))
    moved = compiled("\n\n" + text.format(old), "-O1", language=language)
    assert cli("diff", "a", "c", "--source", a=a, c=moved) == (0, "", "")
    status, out, err = cli("diff", "a", "b", "--source", b=b)
    assert (status, err) == (1, "")
    return out


@pytest.mark.parametrize(
    "text",
    [
        "typedef volatile struct {{ int {}; }} H; H h;",
        "typedef const volatile struct {{ int {}; }} H; H h;",
        "typedef struct {{ int {}; }} H[1]; H h;",
        "typedef struct {{ int {}; }} *H; H h;",
        "typedef _Atomic struct {{ int {}; }} H; H h;",
        "typedef struct {{ int {}; }} *(*H[2])(void); H h;",
        "struct s {{ struct {{ int {}; }} *p; }} s;",
        "struct s {{ _Atomic struct {{ int {}; }} m; }} s;",
        "struct s {{ struct {{ struct {{ int {}; }} **q; }} *p[2]; }} s;",
        "struct s {{ void (*f)(struct {{ int {}; }} *); }} s;",
        "void f(void) {{ {{ struct L {{ struct {{ int {}; }} *p; }} l; }} }}",
        pytest.param(ANONYMOUS, id="anonymous levels"),
    ],
)
def test_members_swap_in_an_unnamed_struct(cli, text):
    assert MOVE in changes(cli, text, *SWAP, "c")


@pytest.mark.parametrize(
    "text",
    [
        "enum e {{ {} }}; struct s {{ enum e m; }} s;",
        "enum e {{ {} }}; struct s {{ _Atomic enum e m[2]; }} s;",
        "enum e {{ {} }}; struct s {{ enum e m : 2; }} s;",
        "typedef enum {{ {} }} E; struct s {{ E m; }} s;",
        "struct s {{ enum {{ {} }} m; }} s;",
        "struct s {{ union {{ enum {{ {} }} m; }}; }} s;",
    ],
)
def test_enumerators_move(cli, text):
    out = changes(cli, text, *SWAP, "c")
    assert "enumerator a: value 0 -> 1" in out and "changed s\n  member m: " in out


@pytest.mark.parametrize(
    ("text", "old", "new", "line"),
    [
        (METHODS, "virtual void f(); virtual void g();", "virtual void g(); virtual void f();",
         "virtual function f(): slot 1 -> 2"),
        (METHODS, "virtual void f(int) = 0; virtual void f(char) = 0;",
         "virtual void f(char) = 0; virtual void f(int) = 0;", "f(int): slot 1 -> 2"),
        (METHODS, "virtual void f(); virtual void f() const;",
         "virtual void f() const; virtual void f();", "f() const: slot 2 -> 1"),
        (METHODS, "virtual void f() &; virtual void f() &&;",
         "virtual void f() &&; virtual void f() &;", "f() &&: slot 2 -> 1"),
        (METHODS, "", "virtual ~s();", "virtual function ~s() added"),
        (METHODS, "virtual int f();", "virtual long f();", "result int -> long"),
        ("struct a {{ int i; }}; struct b {{ int j; }}; struct s : {} {{}} s;",
         "virtual a, virtual b", "virtual b, virtual a", "virtual base a: position 0 -> 1"),
        ("struct s {{ int i; {} }} s;", "", "~s();", "passed by value -> by reference"),
        ("struct s {{ void ({} *f)(int); }} s;", "", "__attribute__((ms_abi))", "(int) LLVM_Win64"),
        ("enum class e : {} {{ a }}; e f(e it) {{ return it; }}", "int", "long", "size 4 -> 8"),
        ("enum e {{ {} }}; struct s {{ e *p; }} s;", "a, b", "a", "enumerator b removed"),
        ("typedef struct {{ int {}; }} U; template <class T> struct B {{ typedef T t; }};"
         "B<U>::t v;", *SWAP, MOVE),
        ("union s {{ struct {{ int x, y; }} {}; }} s;", "a, c; struct { int y, x; } b",
         "a; struct { int y, x; } b, c", "member c: uses the type of member c of s"),
        ("void f() {{ {{ struct L {{ enum {{ a, b }} m; }} l; }}"
         "{{ struct L {{ enum {{ {} }} m; }} l; }} }}", *SWAP, "f::L"),
        pytest.param(LONG, "a", "b", "changed s\n", id="a long name"),
    ],
)  # fmt: skip
def test_other_changes_of_the_abi(cli, text, old, new, line):
    assert line in changes(cli, text, old, new, "c++")


def test_what_leaves_the_abi_alone_is_not_reported(cli):
    text = """
    struct b {{ virtual void f(); virtual void g(); }};
    struct s : b {{ {} }}; void s::f() {{}} void b::f() {{}}
    """
    old = compiled(text.format("void f(); void g();"), language="c++")
    new = text.format("void g(); void more(); static int n; void f();") + "enum e { a } e;"
    assert cli("diff", "a", "b", "--source", a=old, b=compiled(new, language="c++")) == (0, "", "")


def test_mlir_shows_the_order_of_virtual_functions(cli):
    def imported(module):
        flags = ("--import-llvm", "--mlir-print-debuginfo")
        return run("mlir-translate-22", *flags, input=module, warns=True)

    a, b = (
        compiled(
            METHODS.format(f"enum e {{ x }} m; virtual void {f}(); virtual void {g}();"),
            language="c++",
        )
        for f, g in ("fg", "gf")
    )
    assert (
        "f(): position 1 -> 2"
        in cli("diff", "a", "b", "--source", a=imported(a), b=imported(b)).out
    )
    assert cli("diff", "a", "c", "--source", c=a) == (0, "", "")


def test_a_rust_enum_with_no_data(cli):
    text = "pub enum E {{ {} }} pub struct S(E, u8); #[no_mangle] pub fn f(_: &S) {{}}"
    flags = ("-g", "-Awarnings", "--crate-type=lib", "--crate-name=c", "--emit=llvm-ir", "-o-", "-")
    a, b = (run("rustc", *flags, input=text.format(it)) for it in SWAP)
    changed = json.loads(cli("diff", "a", "b", "--source", "--json", a=a, b=b).out)["changed"]
    assert changed["c::S"] == ["member __0: holds enum c::E, which changed"]


def test_a_module_that_is_cut_at_any_line_of_metadata_is_called_incomplete(cli):
    whole = compiled('struct a { int i; } a; struct b { char c; } b; char *s = "!999"; // !999')
    lines = (whole + b"; !999\n").splitlines(keepends=True)
    cuts = [at for at, line in enumerate(lines) if line.startswith(b"!")]
    assert len(cuts) > 20 and cli("layout", "a", "--source", a=b"".join(lines)).status == 0
    for at in cuts:
        cut = b"".join(lines[:at])
        for command in ("layout b", "diff a b", "diff b a"):
            status, out, err = cli(*command.split(), "--source", b=cut)
            assert (status, out) == (2, "") and "b:" in err and "module is incomplete" in err
        if b"DICompositeType" in cut:
            for command, expected in (("layout b", 0), ("diff a b", 2)):
                status, _, err = cli(*command.split())
                assert status == expected and "module is incomplete" in err
