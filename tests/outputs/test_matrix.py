"""Every family of types in every output. Each is right for a type, or is known to refuse it."""

import ctypes
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.data.values import holds, parts, with_values
from tests.outputs.families import FAMILIES, samples_of
from tests.outputs.outputs import HOST, OUTPUTS
from tests.support import run
from typestore import c, debuginfo
from typestore.formats import archive, llvm, mlir
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype

TRIPLES = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "wasm32",
    "s390x-linux-gnu",
    "armv7-linux-gnueabihf",
]
# What the other side has no type for.
REFUSED = {
    "ctypes": {"vector", "half", "bfloat", "quad"},
    "header": {"address space"},
    "numpy": {"bits"},
}
OPTIONAL_FLOATS = {"half", "bfloat", "quad"}

pytestmark = pytest.mark.parametrize("family", FAMILIES)


def taken_by(output, family, layout):
    """The family's types but for those that the output must refuse, or that only x86-64 has."""
    taken = []
    for name, t in samples_of(family).items():
        if family == "C" and name in OPTIONAL_FLOATS and not layout.triple.startswith("x86_64"):
            continue
        if name in REFUSED.get(output, ()):
            with pytest.raises(ts.UnsupportedTypeError):
                OUTPUTS[output](t, layout)
        else:
            taken.append(t)
    return taken


@pytest.mark.parametrize("triple", TRIPLES)
def test_the_llvm_form_has_the_same_size_and_alignment(family, triple):
    layout, context = ts.DataLayout.for_target(triple), ir.Context()
    target, types = binding.create_target_data(str(layout)), taken_by("llvmlite", family, layout)
    for t in types[TRIPLES.index(triple) :: 3] if family == "generated data" else types:
        wanted = layout.alloc_size(t), layout.abi_align(t)
        form = to_llvmlite(t, context, layout=layout)
        found = form.get_abi_size(target, context), form.get_abi_alignment(target, context)
        assert found == wanted, t
        module = llvm.parse_module(ts.Context(), llvm.format_definitions([t], layout=layout))
        for again in (
            module.parse_type(llvm.format_type(t, layout=layout)),
            mlir.parse_type(ts.Context(), mlir.format_type(t, layout=layout)),
        ):
            assert (layout.alloc_size(again), layout.abi_align(again)) == wanted, t


def check_reading(t, value, layout, whole, enter):
    for path, inner, wanted in parts(t, value, layout):
        found, described = whole, layout.type_layout(inner)
        for step in path:
            found = found[int(step)] if step.isdigit() else enter(found, step)
        if isinstance(wanted, str):
            (tag,) = [it.tag_value for it in described.variants if it.name == wanted]
            if tag is not None and described.tag and (bits := described.tag.size_in_bits) <= 64:
                assert int(enter(found, "tag")) % 2**bits == tag, (t, path)
        elif isinstance(found, ctypes._Pointer):
            assert (ctypes.cast(found, ctypes.c_void_p).value or 0) == wanted, (t, path)
        elif described.category == "vector":
            assert list(found) == wanted, (t, path)
        elif isinstance(found, np.void):  # numpy has only the bits of some numbers.
            assert found.tobytes() == layout.pack(inner, wanted), (t, path)
        elif described.size <= 8:
            assert (found or 0) == wanted, (t, path)


def test_ctypes_reads_what_was_packed(family):
    types = [t for t in taken_by("ctypes", family, HOST) if HOST.abi_align(t) <= 16]
    for t, value in with_values(types, HOST):
        made = to_ctypes(t)
        found = ctypes.sizeof(made), ctypes.alignment(made) or 1
        assert found == (HOST.alloc_size(t), HOST.abi_align(t)), t
        check_reading(t, value, HOST, made.from_buffer_copy(HOST.pack(t, value)), getattr)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "i686-linux-gnu", "s390x-linux-gnu"])
def test_numpy_and_unpack_read_what_was_packed(family, triple):
    layout = ts.DataLayout.for_target(triple)
    for t, value in with_values(taken_by("numpy", family, layout), layout):
        dtype, packed = to_dtype(t, layout), layout.pack(t, value)
        assert dtype.itemsize == layout.alloc_size(t) == len(packed)
        if dtype.itemsize:
            check_reading(t, value, layout, np.frombuffer(packed, dtype)[0], lambda it, n: it[n])
        if family != "generated data":  # One member of a union may be no value of another's type.
            assert holds(layout.unpack(t, packed), value), t


def places_in(node):
    """The name and offset of each member, and of each member of a variant."""
    for it in node.elements:
        if it.tag == "DW_TAG_variant_part":
            for variant in it.members:
                yield from places_in(variant.fields["baseType"])
        elif it.tag == "DW_TAG_member":
            yield it.name, it.offset_in_bits


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "s390x-linux-gnu"])
def test_debug_types_have_each_member_and_are_read_by_llvm(family, triple):
    layout = ts.DataLayout.for_target(triple)
    types = taken_by("debug types", family, layout)[:80]
    roots = [debuginfo.describe(t, layout) for t in types]
    for t, root in zip(types, roots, strict=True):
        found = layout.type_layout(t)
        held = [it for variant in found.variants if variant.is_inhabited for it in variant.members]
        wanted = [(it.name, it.offset_in_bits) for it in (*found.members, *held)]
        assert (root.size_in_bits, [*places_in(root)]) == (8 * found.size, wanted), t
    run("opt-22", "-passes=verify", "-disable-output", input=debuginfo.format_llvm(roots))


def test_a_header_compiles_with_its_assertions(family):
    abi = c.Abi.for_target("x86_64-linux-gnu", "clang")
    types = [t for t in taken_by("header", family, abi)[:60] if abi.alloc_size(t)]
    text = c.format_header({f"t{at}": t for at, t in enumerate(types)}, abi)
    for at, t in enumerate(types):
        sizes = f"sizeof(t{at}) == {abi.alloc_size(t)} && _Alignof(t{at}) == {abi.abi_align(t)}"
        text += f'_Static_assert({sizes}, "");\n'
    run(
        "clang-22",
        f"--target={abi.triple}",
        "-ffreestanding",
        "-fsyntax-only",
        "-xc",
        "-",
        input=text,
    )


def test_pictures_show_every_name(family, x86):
    for t in taken_by("picture", family, x86)[:40]:
        found, picture = x86.type_layout(t), ts.draw_layout(t, x86).svg
        shown = "".join(ElementTree.fromstring(picture).itertext())
        used = [it.name for it in found.all_members if it.size_in_bits and it.name]
        assert all(name in shown for name in used), t


def test_archives_and_pickles_keep_the_layout(family, x86):
    types = taken_by("archive", family, x86)[:12]
    for t, again in zip(types, pickle.loads(pickle.dumps(types)), strict=True):
        assert ts.equivalent(again, t) and x86.alloc_size(again) == x86.alloc_size(t)
    data = archive.dumps(again.context)
    assert archive.dumps(archive.loads(data)) == data
