"""Compares a header from `format_header` with its types, through compilers and `parse_header`."""

import re
from random import Random

import typestore as ts
from tests.support import run
from typestore import c
from typestore.c import format_header
from typestore.interop.clang import parse_header
from typestore.kinds import Parametric

GCC = {
    "x86_64-unknown-linux-gnu": "gcc",
    "aarch64-unknown-linux-gnu": "aarch64-linux-gnu-gcc",
    "armv7-unknown-linux-gnueabihf": "arm-linux-gnueabihf-gcc",
    "riscv64-unknown-linux-gnu": "riscv64-linux-gnu-gcc",
    "i686-unknown-linux-gnu": "i686-linux-gnu-gcc",
    "x86_64-w64-windows-gnu": "x86_64-w64-mingw32-gcc",
}
STRICT = ["-xc", "-std=c11", "-Wall", "-Wextra", "-Werror"]
# gcc 12 lacks 16-bit floats on most targets, and has notes on what changed in older versions.
_FOR_OLD_GCC = ["-D__bf16=short", "-D_Float16=short", "-Wno-packed-bitfield-compat", "-Wno-psabi"]


class Placed(Parametric, kind="test.header.placed"):
    """Each member is a name, a type, an offset in bits, and a bit-field's width or None."""

    size: int
    align: int
    members: tuple

    def lower_for(self, layout):
        members = [
            ts.MemberLayout(name, t, at, bits or 8 * layout.alloc_size(t), bits is not None)
            for name, t, at, bits in self.members
        ]
        return ts.TypeLayout(self.size, self.align, members)


def placed_at_random(ctx, seed):
    """With gaps, overlaps, members that are not aligned and bit-fields, each now and then."""
    random, members, end = Random(seed), [], 0
    sizes = {ctx.i8: 1, ctx.i16: 2, ctx.i32: 4, ctx.f32: 4, ctx.f64: 8, ctx.i64: 8}
    for number in range(random.randint(1, 4)):
        t = random.choice([*sizes, ctx.f32, ctx.f32])
        if t is ctx.i32 and random.random() < 0.5:
            start, bits = end + random.choice([0, 0, 3]), random.randint(1, 12)
        else:
            unit = 8 * random.choice([1, *[sizes[t]] * 6])
            start, bits = -(-end // unit) * unit + unit * random.choice([0, 0, 0, 1, 2]), None
            start = 0 if random.random() < 0.1 else start
        members.append((f"m{number}", t, start, bits))
        end = max(end, start + (bits or 8 * sizes[t]))
    align = random.choice([1, 2, 4, 4, 8, 8, 16])
    return Placed(ctx, (-(-end // (8 * align)) + (random.random() < 0.2)) * align, align, members)


def can_be_written(t, abi):
    try:
        return bool(format_header({"it": t}, abi))
    except ts.UnsupportedTypeError:
        return False


def places(t, layout, path="", start=0, depth=2):
    """The path, offset and bits of each member that holds something."""
    found = layout.type_layout(t)
    named = [(it.name or f"f{at}", it) for at, it in enumerate(found.members)]
    named += [("tag", found.tag)] if found.tag else []
    for variant in [it for it in found.variants if it.is_inhabited]:
        named += [
            (f"{variant.name}.{it.name or f'f{n}'}", it) for n, it in enumerate(variant.members)
        ]
    for name, it in named:
        at = start + it.offset_in_bits
        if it.is_anonymous:
            yield from places(it.type, layout, path, at, depth)
        elif it.size_in_bits and not it.is_padding:
            yield path + name, at, it.size_in_bits
            if depth and not it.is_bit_field:
                yield from places(it.type, layout, f"{path}{name}.", at, depth - 1)


def _plain(line):
    """Without hints, and without the names and shapes of structs."""
    line = re.sub(r" (noundef|dso_local|dead_on_\w+|writable|#\d+)\b", "", line)
    line = re.sub(r"(sret|byval)\([^()]*\)", r"\1", line)
    while (shorter := re.sub(r'%"[^"]*"|%[\w.]+|<?\{[^{}]*\}>?', "struct", line)) != line:
        line = shorter
    return re.sub(r"(\[\d+ x )+(float|double|fp128|struct)\]+", "struct", line)


def check(declarations, abi):
    """Every name must be an identifier."""
    text = format_header(declarations, abi)
    functions = {
        n: t for n, t in declarations.items() if isinstance(t, c.Function | ts.FunctionType)
    }
    source = text + text + "".join(f"void *use_{name} = (void *){name};\n" for name in functions)
    clang = ["clang-22", f"--target={abi.triple}", *STRICT, "-S", "-emit-llvm", "-", "-o", "-"]
    module = run(*clang, input=source).decode()
    declared = {name: line for line, name in re.findall(r"^(declare .*@(\w+)\(.*)", module, re.M)}
    for name, t in functions.items():
        wanted = abi.lower_call(t).declaration(name)
        assert _plain(declared[name]) == _plain(wanted), format_header({name: t}, abi)
    if getattr(abi, "compiler", None) is None and abi.triple in GCC:
        run(GCC[abi.triple], *STRICT, *_FOR_OLD_GCC, "-fsyntax-only", "-", input=source)
    read = parse_header(ts.Context(), text, abi)
    for name in declarations.keys() - functions.keys():
        t, back = declarations[name], abi.type_layout(read.types[name])
        found = [(it, *back.member(it)[2:4]) for it, _, _ in places(t, abi)]
        in_c = c.types.layout_in_c(t, abi)
        wanted = (in_c.size, in_c.align, list(places(t, abi)))
        in_c = c.types.layout_in_c(read.types[name], abi)
        assert (in_c.size, in_c.align, found) == wanted, format_header({name: t}, abi)
    return text
