import re

import pytest

from tests.c.programs import link_and_run, linux_on
from tests.support import ROOT, run
from tests.toy_compiler.test_programs import toy
from toy.driver import compile_file
from typestore import c
from typestore.c.conventions import TRIPLES

SOURCE = f"""
import "{ROOT}/examples/toy/programs/lib/option.toy";
struct Mixed {{ small: u8, wide: int, size: usize }}
extern fn pass(a: Mixed, b: Option<&u16>, back: fn(Option<&u16>, Mixed) -> Mixed) -> Mixed;
global pair: (int, u16) = (1, 60000);
global second: Option<&u16> = Option::Some(&pair.1);
fn back(b: Option<&u16>, a: Mixed) -> Mixed {{
    match (b) {{ Some(n) => a.wide = a.wide + *n as int; None => a.size = a.size + 1; }}
    return a;
}}
fn main() {{
    let it = new pass(Mixed {{ small: 200, wide: 1, size: -1 as usize }}, second, back);
    print(it.small, it.wide, it.size, sizeof(Mixed), sizeof(Option<&int>), sizeof(Option<int>));
    print(pass(*it, Option::None, back).size, last([5, 6, 7]));
}}
fn last<T>(items: [3]T) -> T {{ return end(items[1:]); }}
fn end<T>(items: []T) -> T {{ return items[len(items) - 1]; }}
"""
# There is no libc for the other machines. This `printf` prints the bytes of each 64-bit integer.
IN_C = """
struct mixed { unsigned char small; long long wide; unsigned long size; };
struct mixed pass(struct mixed a, void *b, struct mixed back(void *, struct mixed)) {
    return back(b, a);
}
void print(void *, int);
int printf(const char *format, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, format);
    for (long long n; *format; format++)
        if (*format == '%') n = __builtin_va_arg(list, long long), print(&n, 8);
    return 0;
}
void *calloc(unsigned long count, unsigned long size) { static long long room[8]; return room; }
int fflush(void *file) { return 0; }
long write(int file, void *text, unsigned long size) { return 0; }
void exit(int status) { __builtin_trap(); }
int main(void);
void run_all(void) { main(); }
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "main.toy").write_text(SOURCE)
    return tmp_path / "main.toy"


@pytest.mark.parametrize("triple", TRIPLES)
def test_llc_compiles_for_every_c_target(path, triple):
    abi = c.Abi.for_target(triple)
    text = compile_file(path, abi, debug=True)
    assert f'target triple = "{abi.triple}"' in text
    assert run("llc-22", "-O0", "-filetype=obj", "-o", "-", input=text)


@pytest.mark.parametrize(
    ("machine", "expected"),
    [("i686", [2**32 - 1, 16, 4, 12]), ("riscv64", [2**64 - 1, 24, 8, 16])],
)
def test_a_program_runs_on_another_machine(path, machine, expected):
    path.with_name("main.ll").write_bytes(toy("emit", "--target", linux_on(machine), path).stdout)
    path.with_name("library.c").write_text(IN_C)
    lines = link_and_run(path.parent, ["main.ll", "library.c"], machine, "-O0")
    numbers = [int.from_bytes(bytes.fromhex(it), "little") for it in lines]
    assert numbers == [200, 60001, *expected, 0, 7]


@pytest.mark.parametrize("triple", ["wasm32", "x86_64-pc-windows-msvc", "riscv64-linux-gnu"])
def test_the_toys_own_calls_use_registers_where_c_would_not(path, triple):
    text = compile_file(path, c.Abi.for_target(triple))
    (of_a_slice,) = re.findall(r'define i64 @"toy.end\.\w+"(.*)', text)
    assert re.fullmatch(r"\(ptr %\S+ ptr align 8 nonnull %\S+ i(32|64) %\S+\).*", of_a_slice)


def test_an_unknown_target_gets_the_known_ones(path):
    done = toy("emit", "--target", "pdp11", path)
    assert done.returncode == 2 and b"wasm32-unknown-unknown" in done.stderr
