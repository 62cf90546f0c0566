import subprocess

import pytest

from tests.support import ROOT, run
from tests.toy_compiler.test_programs import check_error, toy
from toy.backend import to_llvm
from toy.driver import compile_to_ssa
from toy.exports import to_header
from typestore import c

LIBRARY = f"""
import "{ROOT}/examples/toy/programs/lib/option.toy";
struct List<T> {{ value: T, next: *List<T> }}
struct Nest<T> {{ value: T, wider: *Nest<(T, T)> }}
packed struct Tight {{ a: i8, long: i32 }}
enum Shape {{ Empty, Circle(radius: f32), Box(width: u8, height: int) }}
global calls: int;
fn helper() -> int {{ calls = calls + 1; return calls; }}

export fn grown(it: Shape, by: u8) -> Shape {{
    match (it) {{
        Box(width, height) => return Shape::Box(width + by, height * 2);
        _ => return Shape::Circle(0.5);
    }}
}}
export fn largest(items: []i16) -> Option<&i16> {{
    if (len(items) == 0) {{ return Option::None; }}
    match (largest(items[1:])) {{
        Some(other) => return Option::Some(*other > items[0] ? other : &items[0]);
        None => return Option::Some(&items[0]);
    }}
}}
export fn second(list: &List<u32>, nest: Nest<i8>, tight: Tight) -> (u32, bool) {{
    return (list.next.value, tight.long == nest.value as i32);
}}
export fn adder(n: int) -> fn(int) -> int {{ return fn(m: int) -> int {{ return n + m; }}; }}
export fn apply(f: fn(int) -> int, n: int) -> int {{ return f(n) + helper(); }}
"""
OTHER = "global calls: int = 70; fn helper() -> int { return calls; }"
OTHER += "export fn other() -> int { return helper(); }"
PROGRAM = r"""
#include <stdio.h>
#include "library.h"
#include "other.h"
int main(void) {
    Shape box = {.Box = {.width = 200, .height = -4}}, empty = {.tag = Shape_Empty};
    box.tag = Shape_Box;
    box = grown(box, 55);
    printf("%d %d %ld\n", box.tag == Shape_Box, box.Box.width, (long)box.Box.height);
    printf("%g\n", grown(empty, 0).Circle.radius);

    short items[] = {3, 9, -2};
    Option_ref_i16 some = largest((slice_i16){items, 3}), none = largest((slice_i16){items, 0});
    printf("%d %d\n", *some.Some.value, none.tag == Option_ref_i16_None);

    List_u32 last = {4000000000, NULL}, first = {1, &last};
    tuple_u32_bool pair = second(&first, (Nest_i8){-7, NULL}, (Tight){1, -7});
    printf("%u %d\n", pair.f0, pair.f1);
    printf("%ld %ld\n", (long)apply(adder(30), 4), (long)other());
}
"""


@pytest.mark.parametrize("compiler", ["clang-22", "gcc"])
def test_a_c_program_calls_two_libraries_through_their_headers(tmp_path, compiler):
    for name, source in [("library", LIBRARY), ("other", OTHER)]:
        (tmp_path / f"{name}.toy").write_text(source)
        units = compile_to_ssa(tmp_path / f"{name}.toy", expensive_checks=True).units
        (tmp_path / f"{name}.h").write_text(to_header(units[-1]))
        options = ["-w", "-O2", "-fPIC", "-c", "-xir", "-", "-o", tmp_path / f"{name}.o"]
        run("clang-22", *options, input=to_llvm(units))
    (tmp_path / "main.c").write_text(PROGRAM)
    files = [tmp_path / it for it in ("main.c", "library.o", "other.o")]
    run(compiler, "-std=c11", "-Wall", "-Werror", *files, "-o", tmp_path / "a")
    printed = subprocess.check_output(tmp_path / "a", text=True)
    assert printed == "1 255 -8\n0.5\n9 1\n4000000000 1\n35 70\n"


def test_the_header_is_for_the_target_and_a_type_may_have_a_functions_name(tmp_path):
    (tmp_path / "main.toy").write_text("struct f { n: usize } export fn f(a: f) {} fn main() {}")
    root = compile_to_ssa(tmp_path / "main.toy", c.Abi.for_target("wasm32")).units[-1]
    source = to_header(root) + '_Static_assert(sizeof(f_) == 4, ""); void g(f_ a) { f(a); }'
    run("clang-22", "--target=wasm32", "-fsyntax-only", "-Werror", "-xc", "-", input=source)


def test_a_disputed_call_needs_the_promise_of_clang(tmp_path):
    (tmp_path / "main.toy").write_text("export fn f(a: (), b: int) {}")
    command = ["emit", "--target", "x86_64-pc-windows-msvc", tmp_path / "main.toy"]
    refused = toy(*command)
    assert refused.returncode == 2 and refused.stderr.endswith(b"use --compiler clang\n")
    assert b'define void @"f"(' in toy(*command, "--compiler", "clang").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "toy/programs/lib/statistics.toy"], b"needs a `fn main()`"),
        (["emit", "--header", "toy/programs/list.toy"], b"has no `export fn`"),
        (["run", "--header", "toy/programs/list.toy"], b"--header is an option of `emit`"),
    ],
)
def test_a_library_is_not_run_and_a_program_has_no_header(arguments, said):
    done = toy(*arguments)
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.parametrize("name", ["main", "calloc", "memcpy"])
def test_a_name_that_the_toy_takes_from_c_is_not_exported(tmp_path, name):
    check_error(tmp_path, f"export fn ^{name}() {{}}", f"{name} cannot be exported")
