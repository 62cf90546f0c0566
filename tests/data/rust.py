"""The corpus's types as ours, our types as Rust, and what rustc says of them."""

import os
import re
import subprocess

import typestore as ts
from tests.support import command_line, missing, run
from typestore import data

TRIPLES = [
    *("x86_64-unknown-linux-gnu", "i686-unknown-linux-gnu", "wasm32-unknown-unknown"),
    *("armv7-unknown-linux-gnueabihf", "s390x-unknown-linux-gnu"),
]
# With no `core`, rustc needs no library for the target.
_PRELUDE = """#![feature(no_core, lang_items, rustc_attrs)]
#![no_core]
#![allow(warnings)]
#[lang = "pointee_sized"] trait PointeeSized {}
#[lang = "meta_sized"] trait MetaSized: PointeeSized {}
#[lang = "sized"] trait Sized: MetaSized {}
#[lang = "copy"] trait Copy {}
#[lang = "bikeshed_guaranteed_no_drop"] trait NoDrop {}
#[lang = "manually_drop"] #[repr(transparent)] struct Keep<T>(T);
#[lang = "neg"] trait Neg { type Output; fn neg(self) -> Self::Output; }
impl Neg for isize { type Output = isize; fn neg(self) -> isize { loop {} } }
impl Neg for i8 { type Output = i8; fn neg(self) -> i8 { loop {} } }
#[lang = "legacy_receiver"] trait Receiver {}
"""


def from_json(ctx, form):
    def fields(forms):
        return [(f"f{at}", from_json(ctx, it)) for at, it in enumerate(forms)]

    match form:
        case "ref":
            return data.Ref(ctx, data.Int(ctx, 8, False))
        case "bool" | "f32" | "f64":
            return getattr(ctx, form.replace("bool", "i1"))
        case str():
            return data.Int(ctx, None if "size" in form else int(form[1:]), form[0] == "i")
        case {"int": name, "valid": valid}:
            plain = from_json(ctx, name)
            return data.Int(ctx, plain.bits, plain.signed, valid)
        case {"array": element, "count": count}:
            return ctx.array(from_json(ctx, element), count)
        case {"struct": forms, "reorder": reorder}:
            return data.Struct(ctx, fields(forms), reorder, form.get("align"), form.get("pack"))
        case {"union": forms}:
            return data.Union(ctx, fields(forms), form.get("pack"), form.get("align"))
    variants = [(f"V{at}", fields(it)) for at, it in enumerate(form["enum"])]
    tag = form.get("tag") and from_json(ctx, form["tag"])
    return data.Enum(ctx, variants, tag, form.get("values"))


def repr_form(rng, depth):
    """A random form with ranges, packing, discriminants and the never type."""
    if not depth or rng.random() < 0.25:
        if rng.random() < 0.2:
            name = rng.choice(["u8", "i8", "u16", "i32", "u64"])
            count, least = 2 ** int(name[1:]), -(2 ** int(name[1:])) // 2 * (name[0] == "i")
            ends = [0, 1, 2, count // 2, count - 3, count - 2, count - 1]
            return {"int": name, "valid": sorted(least + rng.choice(ends) for _ in "ab")}
        leaves = ["u8", "u16", "u32", "i64", "usize", "f32", "f64", "bool", "ref", "ref"]
        return rng.choice([*leaves, {"enum": []}])

    def some(least, most):
        return [repr_form(rng, depth - 1) for _ in range(rng.randint(least, most))]

    kind, pack = rng.random(), rng.choice([None, None, None, 1, 2, 4])
    if kind < 0.3:
        return {"struct": some(0, 3), "reorder": rng.random() < 0.7, "pack": pack}
    if kind < 0.35:
        return {"union": some(1, 2), "pack": pack}
    if kind < 0.4:
        return {"array": repr_form(rng, depth - 1), "count": rng.randint(0, 3)}
    if kind < 0.55:
        numbers = [-70000, -129, -128, -1, 0, 1, 2, 127, 128, 255, 256, 1000, 65535, 2**31 - 1]
        values = rng.sample(numbers, rng.randint(1, 4))
        return {"enum": [[] for _ in values], "values": values}
    variants = [some(0, rng.randint(0, 2)) for _ in range(rng.randint(1, 4))]
    if kind < 0.65:
        tag = rng.choice(["i8", "u8", "u32"])
        values = rng.sample(range(-128, 128) if tag == "i8" else range(256), len(variants))
        return {"enum": variants, "tag": tag, "values": values}
    return {"enum": variants}


def source(types, asked="size, align"):
    """A crate in which the n-th type is `T{n}`."""
    lines, names = [], {}

    def fields(pairs, form="{}"):
        return ", ".join(f"{name}: {form.format(spelled(t))}" for name, t in pairs)

    def spelled(t):
        if isinstance(t, data.Int) and t.valid is None:
            return str(t)
        if isinstance(t, data.Ref):
            return "&'static u8"
        if isinstance(t, ts.ArrayType):
            return f"[{spelled(t.element)}; {t.count}]"
        if isinstance(t, ts.IntegerType | ts.FloatType):
            return {"i1": "bool", "float": "f32", "double": "f64"}[str(t)]
        if t not in names:
            names[t] = f"D{len(names)}"
            lines.append(definition(t, names[t]))
        return names[t]

    def definition(t, name):
        if isinstance(t, data.Int):
            low, high = [it % 2**t.bits for it in t.valid]
            ends = [
                f"#[rustc_layout_scalar_valid_range_{it}]"
                for it in (f"start({low})", f"end({high})")
            ]
            return f"{' '.join(ends)} struct {name}({data.Int(t.context, t.bits, t.signed)});"
        if isinstance(t, data.Struct | data.Union):
            options = [f"align({t.align})"] * bool(t.align) + [f"packed({t.pack})"] * bool(t.pack)
        if isinstance(t, data.Struct):
            options.append("Rust" if t.reorder else "C")
            return f"#[repr({', '.join(options)})] struct {name} {{ {fields(t.fields)} }}"
        if isinstance(t, data.Union):
            members = fields(t.fields, "Keep<{}>")
            return f"#[repr({', '.join(['C', *options])})] union {name} {{ {members} }}"
        has_fields = any(pairs for _, pairs in t.variants)
        options = "Rust" if t.tag is None else f"{'C, ' * has_fields}{t.tag}"
        bodies = [f"{it} {{ {fields(pairs)} }}" if pairs else it for it, pairs in t.variants]
        if t.values:
            bodies = [f"{it} = {value}" for it, value in zip(bodies, t.values, strict=True)]
        variants = ", ".join(bodies)
        if not variants:
            return f"enum {name} {{}}"
        return f"#[repr({options})] enum {name} {{ {variants} }}"

    for number, t in enumerate(types):
        alias = f"#[rustc_layout({asked})] type T{number} = {spelled(t)};"
        lines.append(alias)
    return _PRELUDE + "\n".join(lines)


def _ask(types, asked, triple, folder):
    """rustc gives its answers in the form of errors."""
    if not run("rustc", "--version").startswith(b"rustc 1.95."):
        missing("rustc 1.95")
    options = ["--crate-type=lib", "--emit=metadata", "--error-format=short", "--out-dir", folder]
    return subprocess.run(
        command_line("rustc", *options, f"--target={triple}", "-"),
        input=source(types, asked),
        env={**os.environ, "RUSTC_BOOTSTRAP": "1"},
        capture_output=True,
        text=True,
    ).stderr


def measured(types, triple, folder):
    """The size and alignment of each type."""
    printed = _ask(types, "size, align", triple, folder)
    numbers = [int(it) for it in re.findall(r"error: (?:size|align): .*\((\d+) bytes", printed)]
    assert len(numbers) == 2 * len(types) == printed.count(": error"), printed[-2000:]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def in_registers(types, triple, folder):
    """For each type, the classes of the scalars that rustc keeps it in, or None."""
    lines = re.findall(r"error: (?:abi|backend_repr): (.*)", _ask(types, "abi", triple, folder))
    assert len(lines) == len(types)
    return [[it.lower() for it in re.findall(r"value: (\w+)", line)] or None for line in lines]
