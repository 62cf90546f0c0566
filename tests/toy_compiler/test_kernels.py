import html
import os
import random
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from tests.support import ROOT
from tests.toy_compiler import random_programs
from tests.toy_compiler.test_programs import check_error, toy
from tests.toy_compiler.test_structurizer import validate, vulkan
from toy.driver import compile_to_ssa
from toy.gpu.driver import compile_shader

NO_DRIVER = {"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none"}
EXAMPLE = ROOT / "examples/toy/programs/kernels.toy"


def printed(*arguments):
    done = toy(*arguments)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def on_both_devices(path):
    validate(printed("spirv", "--expensive-checks", path))
    vulkan()
    on_cpu = printed("run", path)
    assert printed("run", "--device", "vulkan", path) == on_cpu
    return on_cpu


def test_random_kernels_print_the_same_on_vulkan(tmp_path):
    path = tmp_path / "main.toy"
    path.write_text(random_programs.program(range(10)))
    assert len(set(on_both_devices(path).splitlines())) > 90


def test_numbers_imports_and_counts_are_the_same_on_vulkan(tmp_path):
    (tmp_path / "library.toy").write_text("""
        struct At<T> { x: T, on: bool }
        global origin: At<f32> = At<f32> { x: 0.5, on: true };
        fn moved(by: f32) -> At<f32> { return At<f32> { x: origin.x + by, on: !origin.on }; }
    """)
    (tmp_path / "main.toy").write_text("""
        import "library.toy";
        global given: (int, float, float) = (-7, -7.5, 0.0);
        global out: (int, int, float, i8, i16, i32, bool, bool, f32, At<f32>, int);
        global last: [3]int;
        kernel fn numbers(i: int) {
            let n = given.0;
            let nan = given.2 / given.2;
            let zeros: [2]At<f32>;
            out = (
                n / 2, n % 2, given.1 % 2.0, (n * 40) as i8, n as i16 * 5000, given.1 as i32,
                nan != nan, nan < 1.0, true as f32 + zeros[1].x, moved(0.1), n * 9000000000
            );
        }
        kernel fn many(i: int) { if (i >= 4999998) { last[i - 4999998] = i; } }
        kernel fn idle(i: int) {}
        fn main() {
            launch(numbers, 0); launch(numbers, -1); launch(idle, 1);
            print(out.0);
            launch(numbers, 1); launch(many, 5000000);
            print(out.0, out.1, out.2, out.3, out.4, out.5, out.6, out.7, out.8, out.9.x, out.9.on);
            print(out.10, last[0], last[1], last[2]);
        }
    """)
    assert on_both_devices(tmp_path / "main.toy").splitlines() == [
        "0",
        "-3 -1 -1.5 -24 30536 -7 true false 1 0.6 false",
        "-63000000000 4999998 4999999 0",
    ]


def launched(path, source, **buffers):
    """Runs the only kernel on Vulkan, for each row of `rows`. The globals are numpy arrays."""
    path.write_text(source + "fn main() {}")
    compiled = compile_to_ssa(path)
    shader = compile_shader(compiled, expensive_checks=True)
    validate(shader)
    device = vulkan().Vulkan(compiled.kernels)
    device.launch(compiled.kernels[0], len(buffers["rows"]), lambda it: buffers[it].ctypes.data)
    return shader


@pytest.mark.parametrize(("name", "dtype"), [("float", "f8"), ("f32", "f4")])
def test_the_remainder_of_floats_is_exact_on_vulkan(tmp_path, name, dtype):
    limits, drawn = np.finfo(dtype), np.frombuffer(random.Random(0).randbytes(320), dtype)
    edges = [0, 1, 0.1, 3, 7.5, 1e22, np.inf, np.nan, limits.max, limits.tiny, limits.tiny * 1.75]
    edges += [limits.smallest_subnormal, limits.smallest_subnormal * 7]
    numbers = [*edges, *[-it for it in edges], *drawn]
    rows = np.array([(a, b, 0) for a in numbers for b in numbers], dtype)
    source = f"""global rows: [{len(rows)}][3]{name};
        kernel fn k(i: int) {{ rows[i][2] = rows[i][0] % rows[i][1]; }}"""
    launched(tmp_path / "main.toy", source, rows=rows)
    with np.errstate(invalid="ignore"):
        expected = np.fmod(rows[:, 0], rows[:, 1])
    assert [it.hex() for it in rows[:, 2].tolist()] == [it.hex() for it in expected.tolist()]


@pytest.mark.parametrize(("name", "bits"), [("i8", 8), ("i16", 16), ("i32", 32), ("int", 64)])
def test_integer_operators_are_exact_on_vulkan(tmp_path, name, bits):
    top = 2 ** (bits - 1)
    numbers = [1, -1, 2, -2, 3, -3, 7, -7, 100, -100, top - 1, 1 - top, -top]
    pairs = [(a, b) for a in [0, *numbers] for b in numbers if (a, b) != (-top, -1)]
    rows = np.array([(a, b, *[0] * 6) for a, b in pairs], f"i{bits // 8}")
    source = f"""global rows: [{len(rows)}][8]{name};
        kernel fn k(i: int) {{
            let a = rows[i][0]; let b = rows[i][1];
            rows[i] = [a + b, a - b, a * b, a / b, a % b, a % -4, -a, (a < b) as {name}];
        }}"""
    shader = launched(tmp_path / "main.toy", source, rows=rows)
    for (a, b), found in zip(pairs, rows.tolist(), strict=True):
        quotient, fours = int(Fraction(a, b)), int(Fraction(a, -4))
        exact = [a + b, a - b, a * b, quotient, a - quotient * b, a + 4 * fours, -a, a < b]
        assert found == [(it + top) % (2 * top) - top for it in exact], (a, b)
    # lavapipe gets these right, but Vulkan leaves them undefined for a negative operand.
    assert "OpSRem" not in shader and "OpSMod" not in shader


def test_a_driver_that_cuts_loops_short_gives_no_wrong_answer(tmp_path):
    vulkan()
    (tmp_path / "main.toy").write_text("""
        global count: int;
        kernel fn long(i: int) { while (count < 100000) { count = count + 1; } }
        fn main() { print("before"); launch(long, 1); print(count); }
    """)
    done = toy("run", "--device", "vulkan", tmp_path / "main.toy")
    is_refused = done.returncode == 2 and b"ended the loops of long early" in done.stderr
    assert done.stdout == (b"before\n" if is_refused else b"before\n100000\n")


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        (NO_DRIVER, b"mesa-vulkan-drivers"),
        ({"PATH": ""}, b"spirv-tools"),
    ],
    ids=["driver", "assembler"],
)
def test_a_message_says_what_to_install(setting, advice):
    vulkan()
    command = [sys.executable, "-m", "toy", "run", "--device", "vulkan", EXAMPLE]
    done = subprocess.run(
        command, cwd=ROOT / "examples", env=os.environ | setting, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert advice in done.stderr


def test_a_missing_driver_is_the_same_error_each_time():
    vulkan()
    script = """
import pytest
from toy.gpu import DeviceError, vulkan
for _ in range(2):
    pytest.raises(DeviceError, vulkan.open_device)
"""
    command = [sys.executable, "-c", script]
    assert subprocess.call(command, cwd=ROOT / "examples", env=os.environ | NO_DRIVER) == 0


def test_the_tutorial_shows_the_graph_that_the_pass_makes():
    drawn = printed("graph", EXAMPLE.with_name("search.toy"))
    picture = html.unescape((ROOT / "docs/structurizer.svg").read_text())
    edges = re.findall(r'"(.*)" -> "(.*)"', drawn)
    assert edges and sorted(edges) == sorted(re.findall("<title>(.*)->(.*)</title>", picture))
    named = re.findall(
        r"\b[a-z]+\.\d+\b",
        (ROOT / "docs/structurizer.md").read_text().split("## The structurizer")[1],
    )
    assert named and set(named) <= set(re.findall(r"\w+\.\d+", drawn))


def test_a_shader_needs_a_kernel():
    done = toy("spirv", EXAMPLE.with_name("list.toy"))
    assert done.returncode == 2 and b"has no `kernel fn`" in done.stderr


@pytest.mark.parametrize(
    ("body", "others", "cause"),
    [
        ("let ^p = &i;", "", "a pointer, as in *int"),
        ("let ^p: *int;", "", "a pointer"),
        ("^f(null);", "fn f(p: *int) {}", "a pointer"),
        ("i = s.^n;", "struct S { n: int, p: *S } global s: S;", "as in S, the type of s"),
        ("let ^b: B<int>;", "struct B<T> { p: *T }", "a pointer, as in B<int>"),
        ("let ^f = fn() {};", "", "a closure"),
        ("let f = ^fn() -> int { return i; };", "", "a closure"),
        ("let ^f = main;", "", "a closure, as in fn()"),
        ("let p = ^new 1;", "", "`new`"),
        ("^print(i);", "", "`print`"),
        ("f();", "fn f() { ^print(1); }", "`print`; the kernel k calls f"),
        ("^k(i);", "", "recursion (k → k)"),
        ("f();", "fn f() { g(); } fn g() { ^f(); }", "recursion (f → g → f)"),
        ("i = ^labs(i);", "extern fn labs(n: int) -> int;", "the C function labs"),
        ("^launch(k, 1);", "", "`launch`"),
        ("i = ^thread_id();", "", "`thread_id`"),
        ("i = ^t;", "thread_local t: int;", "the thread-local t"),
        ("let n = ^*(&g as *i32);", "global g: int;", "a pointer"),
        ("let ^a: u32;", "", "an unsigned integer, as in u32"),
        ("i ^= 1 as usize as int;", "", "an unsigned integer, as in usize"),
        ("let ^e = E::A;", "enum E { A }", "an enum, as in E"),
        ("^match (e) { A => {} }", "enum E { A } global e: E = E::A;", "an enum, as in E"),
        ("let ^r: &int = &g;", "global g: int;", "a pointer, as in &int"),
        ("let ^a: [0]int;", "", "an empty array"),
        ("a[i] ^= 1;", "global a: [300000000]int;", "2 GiB or more"),
    ],
)
def test_what_a_kernel_cannot_use(tmp_path, body, others, cause):
    check_error(tmp_path, f"kernel fn k(i: int) {{ {body} }}\n{others} fn main() {{}}", cause)
