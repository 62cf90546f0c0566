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
        case {"array": element, "count": count}:
            return ctx.array(from_json(ctx, element), count)
        case {"struct": forms, "reorder": reorder, "align": align}:
            return data.Struct(ctx, fields(forms), reorder, align)
        case {"union": forms}:
            return data.Union(ctx, fields(forms))
    variants = [(f"V{at}", fields(it)) for at, it in enumerate(form["enum"])]
    return data.Enum(ctx, variants, form["tag"] and from_json(ctx, form["tag"]))


def source(types):
    """A crate in which the n-th type is `T{n}`."""
    lines, names = [], {}

    def fields(pairs, form="{}"):
        return ", ".join(f"{name}: {form.format(spelled(t))}" for name, t in pairs)

    def spelled(t):
        if isinstance(t, data.Int):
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
        if isinstance(t, data.Struct):
            options = ["Rust" if t.reorder else "C", *[f"align({t.align})"] * bool(t.align)]
            return f"#[repr({', '.join(options)})] struct {name} {{ {fields(t.fields)} }}"
        if isinstance(t, data.Union):
            return f"#[repr(C)] union {name} {{ {fields(t.fields, 'Keep<{}>')} }}"
        has_fields = any(pairs for _, pairs in t.variants)
        options = "Rust" if t.tag is None else f"{'C, ' * has_fields}{t.tag}"
        variants = ", ".join(f"{it} {{ {fields(pairs)} }}" for it, pairs in t.variants)
        return f"#[repr({options})] enum {name} {{ {variants} }}"

    for number, t in enumerate(types):
        alias = f"#[rustc_layout(size, align)] type T{number} = {spelled(t)};"
        lines.append(alias)
    return _PRELUDE + "\n".join(lines)


def measured(types, triple, folder):
    """The size and alignment of each type, which rustc gives in the form of errors."""
    if not run("rustc", "--version").startswith(b"rustc 1.95."):
        missing("rustc 1.95")
    options = ["--crate-type=lib", "--emit=metadata", "--error-format=short", "--out-dir", folder]
    printed = subprocess.run(
        command_line("rustc", *options, f"--target={triple}", "-"),
        input=source(types),
        env={**os.environ, "RUSTC_BOOTSTRAP": "1"},
        capture_output=True,
        text=True,
    ).stderr
    numbers = [int(it) for it in re.findall(r"error: (?:size|align): .*\((\d+) bytes", printed)]
    assert len(numbers) == 2 * len(types) == printed.count(": error"), printed[-2000:]
    return list(zip(numbers[::2], numbers[1::2], strict=True))
