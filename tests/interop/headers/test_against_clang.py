"""The system's headers, and generated ones with every attribute, beside the clang-22 program."""

import random
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

import typestore as ts
from tests.c.clang import TRIPLES
from tests.interop.headers.oracle import declared, faults
from tests.support import command_line, missing, require_libclang, run
from typestore import c
from typestore.interop import clang
from typestore.support.traversal import postorder

FLAGS = ["-D_GNU_SOURCE"]


def headers_of(package):
    listed = subprocess.run(command_line("dpkg-query", "-L", package), capture_output=True)
    paths = re.findall(r"^/usr/include/(?:\w+-linux-gnu/)?(.*\.h)$", listed.stdout.decode(), re.M)
    private = ("bits/", "gnu/", "finclude/", "asm-generic/", "asm/posix_types_")
    return sorted(it for it in paths if not it.startswith(private)) or missing(package)


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def compatible(names):
    """Those that can be included together, in this order."""
    options = ["-fsyntax-only", "-w", "-ferror-limit=0", "-fno-spell-checking"]
    command = command_line("clang-22", *FLAGS, *options, "-xc", "-")
    while True:
        done = subprocess.run(command, input=includes(names), capture_output=True, text=True)
        if done.returncode == 0:
            return names
        blamed, line = set(), None
        for found in re.finditer(r"<stdin>:(\d+):|error: ", done.stderr):
            line = int(found[1]) if found[1] else line
            blamed |= set() if found[1] else {line}
        # An error in a shared header shows only for its first user, and would take a run for each.
        shared = re.findall(
            r"^/usr/include/(?:\w+-linux-gnu/)?(\S+):\d+:\d+: error: ", done.stderr, re.M
        )
        names = [
            name
            for number, name in enumerate(names, 1)
            if number not in blamed and set(postorder([name], included_by)).isdisjoint(shared)
        ]


@cache
def included_by(name):
    path = Path("/usr/include", name)
    text = path.read_text(errors="replace") if path.exists() else ""
    return re.findall(r"^#include <(.*)>", text, re.M)


def sources():
    """Linux's headers disagree with glibc's and with each other, so they make several sources."""
    yield includes(compatible(headers_of("libc6-dev") + headers_of("zlib1g-dev")))
    linux = headers_of("linux-libc-dev")
    first = compatible(linux)
    yield includes(first)
    yield includes(compatible(["sys/socket.h", *[it for it in linux if it not in first]]))


@pytest.mark.no_cover
def test_the_systems_headers():
    abi, records, functions, skipped = c.Abi.host(), set(), set(), {}
    for source in sources():
        header = clang.parse_header(ts.Context(), source, flags=FLAGS)
        new_records, new_functions = declared(source, abi, FLAGS)
        new_records, new_functions = new_records - records, new_functions - functions
        skipped |= {
            it: header.skipped[it] for it in new_records | new_functions if it in header.skipped
        }
        expressed = new_records - skipped.keys(), new_functions - skipped.keys()
        assert faults(header, source, abi, *expressed, FLAGS) == {}
        records |= new_records
        functions |= new_functions
    for names in (records, functions):
        print(len(names - skipped.keys()), "of", len(names))
        assert len(names) > 3000 and len(names - skipped.keys()) >= 0.99 * len(names)
    assert {"struct stat", "struct epoll_event", "struct z_stream_s"} <= records - skipped.keys()
    known = re.compile("builtin|clang gives it size .* but `struct")
    assert {name: it for name, it in skipped.items() if not known.search(it)} == {}


PRELUDE = """
typedef int low __attribute__((aligned(1)));
typedef long long half __attribute__((aligned(4)));
typedef short high __attribute__((aligned(8)));
typedef double loose __attribute__((aligned(2)));
typedef float wide __attribute__((aligned(16)));
typedef unsigned quad __attribute__((mode(DI)));
typedef int byte __attribute__((mode(QI)));
enum __attribute__((packed)) small { SMALL = 200 };
enum fixed : short { FIXED = -1 };
enum plain { PLAIN, SIXTEEN = 16 };
"""
INTEGERS = ["char", "short", "int", "long long", "quad", "byte", "enum small", "enum fixed"]
SCALARS = [*INTEGERS, "float", "double", "long double", "void *", "float", "double"]
TYPEDEFS = ["low", "half", "high", "loose", "wide"]
ALIGNMENTS = ["(2)", "(4)", "(8)", "(16)", "", "(2 * sizeof(int))", "(SIXTEEN)"]


def generated(seed, count):
    draw, lines = random.Random(seed), [PRELUDE]

    def attributes(chance):
        found = ["packed"] * (draw.random() < chance)
        found += [f"aligned{draw.choice(ALIGNMENTS)}"] * (draw.random() < chance)
        return "".join(f" __attribute__(({it}))" for it in found)

    def member(name, earlier):
        chance = draw.random()
        if chance < 0.15:
            t, bits = draw.choice([*INTEGERS, "low", "half"]), draw.randrange(8)
            return f"{t} {name if bits else ''} : {bits}{attributes(0.1)};"
        if chance < 0.22:
            return f"{draw.choice(['struct', 'union'])} {{ {member(name + 'a', earlier)} }};"
        t = draw.choice(earlier if earlier and chance < 0.35 else SCALARS)
        t = draw.choice(TYPEDEFS) if chance > 0.85 else t
        return f"{t} {name}{'[2]' * (0.3 < chance < 0.4)}{attributes(0.12)};"

    names = []
    for number in range(count):
        name = f"{draw.choice(['struct', 'struct', 'struct', 'union'])} r{number}"
        body = " ".join(member(f"m{it}", names[-3:]) for it in range(draw.randint(1, 3)))
        lines.append(f"#pragma pack({draw.choice([1, 2, 4, 8, 16, *[''] * 15])})")
        lines.append(f"{name} {{ {body} }}{attributes(0.15)};")
        lines.append(f"{name} f{number}(enum small, {name}, high);")
        names.append(name)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("triple", TRIPLES)
def test_generated_attributes(triple, seed=0, count=60):
    abi, source = c.Abi.for_target(triple, "clang"), generated(seed, count)
    header = clang.parse_header(ts.Context(), source, abi)
    records = {it for it in header.types if re.fullmatch(r"\w+ r\d+", it)}
    assert len(records) > 0.8 * count
    assert faults(header, source, abi, records, set(header.functions)) == {}


@pytest.mark.parametrize("triple", TRIPLES)
def test_transparent_unions(triple):
    firsts = ["int *", "short", "unsigned char", "long long"]
    source = "".join(
        f"typedef union {{ {it} a, b; }} u{n} __attribute__((transparent_union)); void f{n}(u{n});"
        for n, it in enumerate(firsts)
    )
    abi = c.Abi.for_target(triple)
    header = clang.parse_header(ts.Context(), source, abi)
    assert faults(header, source, abi, {"u0"}, {f"f{n}" for n in range(len(firsts))}) == {}


def test_constants_are_those_of_a_compiled_program(tmp_path):
    require_libclang("zlib.h")
    source = includes(["zlib.h", "fcntl.h", "stdint.h", "signal.h", "sys/ioctl.h", "sys/socket.h"])
    constants = clang.parse_header(ts.Context(), source).constants
    assert constants["SIG_IGN"] == 1 and constants["ZLIB_VERSION"].startswith(b"1.")
    constants = {name: it for name, it in constants.items() if isinstance(it, int)}
    del constants["SIG_ERR"]  # A pointer has no sign, which C's `<` cannot show.
    assert len(constants) > 1000 and {"Z_OK", "TIOCGPTN", "UINT64_MAX"} <= constants.keys()
    prints = [f'printf(({it}) < 0 ? "%lld\\n" : "%llu\\n", (long long)({it}));' for it in constants]
    program = f"{source}int printf(const char *, ...); int main(void) {{ {''.join(prints)} }}"
    run("clang-22", "-w", "-xc", "-", "-o", tmp_path / "main", input=program)
    printed = subprocess.check_output([Path(tmp_path, "main")]).split()
    assert dict(zip(constants, map(int, printed), strict=True)) == dict(constants)
