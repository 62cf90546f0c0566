"""`layout` advises only orders that the source can have."""

import itertools
import random
import re

import pytest

from tests.support import run

HEADER = 'target triple = "x86_64-linux-gnu"\n%H = type { i16, [0 x i64] } %HH = type { i8, %H }\n'


def advice(out):
    found = re.search(r"the order (.*) would be .* \((\d+)\)", out)
    return found and ([int(it) for it in found[1].split(", ")], int(found[2]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{ i8, i64, i8, %H }", ([1, 0, 2, 3], 24)),
        ("{ i8, i64, i8, %HH }", ([1, 0, 2, 3], 32)),
        ("{ i8, i64, i8, [0 x i64] }", ([1, 0, 2, 3], 16)),
        ("{ i8, %H }", None),
    ],
)
def test_an_open_ended_tail_stays_last(cli, body, expected):
    assert advice(cli("layout", "a", "s", a=f"{HEADER}%s = type {body}").out) == expected


def test_every_promised_size_is_true_and_is_the_least(cli, ctx, x86):
    rng = random.Random(1)
    scalars = [ctx.i8, ctx.i16, ctx.i32, ctx.i64, ctx.array(ctx.i16, 3), ctx.integer(128)]
    bodies = [rng.choices(scalars, k=rng.randint(2, 5)) for _ in range(60)]
    text = "".join(f"%s{at:02} = type {ctx.literal(it)}\n" for at, it in enumerate(bodies))
    tables = cli("layout", "a", "s*", a=HEADER + text).out.split("\n\n")
    for body, table in zip(bodies, tables, strict=True):
        sizes = {
            order: x86.alloc_size(ctx.literal([body[at] for at in order]))
            for order in itertools.permutations(range(len(body)))
        }
        order, size = advice(table) or (range(len(body)), min(sizes.values()))
        assert sizes[tuple(order)] == size == min(sizes.values())


CLASSES = """
struct Small { char c; };
struct Dynamic { virtual void f(); char a; long double b; char c; long double d; } dynamic;
struct Derived : Small { long a; char b; long c; } derived;
struct Wide { long double w; };
struct Virtual : virtual Wide { char a; long b; char c; long d; char e; long f; } shared;
struct Holder { Small s; long a; char b; long c; } holder;
struct Aligned { char a; long b; char c; alignas(32) long d; } aligned;
"""


@pytest.mark.parametrize("debug", ["-g0", "-g"])
def test_vtable_pointers_bases_and_padding_stay_where_they_are(cli, debug):
    options = ("-xc++", "--target=x86_64-linux-gnu", debug, "-fstandalone-debug", "-S")
    module = run("clang-22", *options, "-emit-llvm", "-", "-o-", input=CLASSES)

    def of(name):
        return advice(cli("layout", "a", f"struct.{name}", a=module).out)

    assert of("Dynamic") == ([0, 1, 3, 2, 4], 48)
    assert of("Derived") == ([0, 2, 1, 3], 24)
    assert of("Virtual") == ([0, 2, 4, 6, 1, 3, 5, 7], 64)
    assert of("Aligned") is None
    # Only the debug types tell a first member from a base.
    assert of("Holder") == ({"-g": [1, 3, 0, 2], "-g0": [0, 2, 1, 3]}[debug], 24)


def test_c_has_no_bases(cli):
    text = f'source_filename = "a.c"\n{HEADER}'
    text += "%struct.s = type { { i8 }, i64, i8 }"
    assert advice(cli("layout", "a", "struct.s", a=text).out) == ([1, 0, 2], 16)


ALIGNED = """
typedef int key __attribute__((aligned(8)));
typedef struct { key k; } keyed;
union either { _Alignas(8) char c; int i; };
"""
MEMBERS = ["char", "short", "int", "long", "long", "key", "const key", "keyed", "union either"]
MEMBERS += ["_Alignas(2) char", "_Alignas(4) char", "_Alignas(8) int", "key *"]


def compiled(source, debug):
    options = ("-xc", "--target=x86_64-linux-gnu", debug, "-S", "-emit-llvm", "-", "-o-")
    return run("clang-22", *options, input=ALIGNED + source).replace(b'"-"', b'"a.c"')


def test_clang_gives_each_advised_order_the_promised_size(cli):
    rng = random.Random(2)
    bodies = [["long", it, "long", it] for it in MEMBERS]
    bodies += [rng.choices(MEMBERS, k=rng.randint(3, 6)) for _ in range(700)]
    heads = [f"struct __attribute__((aligned({rng.choice([1, 1, 16, 32])})))" for _ in bodies]

    def struct(at, order):
        return f"{heads[at]} s{at} {{ {''.join(f'{bodies[at][it]} m{it};' for it in order)} }}"

    source = "".join(f"{struct(at, range(len(it)))} v{at};\n" for at, it in enumerate(bodies))
    checks = []
    for table in cli("layout", "a", "struct.s*", a=compiled(source, "-g")).out.split("\n\n"):
        if found := advice(table):
            assert "unless" not in table
            at = int(re.match(r"struct.s(\d+)", table)[1])
            members = dict(re.findall(r"(\d+) m(\d+)", table))
            order = [int(members[str(it)]) for it in found[0]]
            checks.append(f'_Static_assert(sizeof({struct(at, order)}) == {found[1]}, "");\n')
    assert len(checks) > 30
    compiled("".join(checks), "-g0")


def test_without_debug_types_the_advice_says_what_it_cannot_see(cli):
    source = "struct s { long a; key b; long c; key d; } s;"
    assert advice(cli("layout", "a", a=compiled(source, "-g")).out) is None
    assert (
        "unless the source sets an alignment" in cli("layout", "a", a=compiled(source, "-g0")).out
    )
