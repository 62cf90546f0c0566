"""Runs atheris on each parser. Anything but a result or one of our errors is a fault.

Coverage guides it only through interpreted code, so it is best run on the pure build.
"""

import argparse
import contextlib
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PARSERS = ("llvm", "mlir", "layout", "debug", "archive", "source", "triple", "value", "header")
PARSERS += ("codec", "types")
HEADER = """
    typedef struct s { int a : 3; union { long b; struct s *c[2]; }; char d[]; } t;
    struct __attribute__((packed, aligned(4))) p { char a; _Alignas(8) double b; };
    enum e { A = -1, B }; extern t v; int f(enum e, struct p (*)(t *), ...) __asm__("g");
"""


def targets():
    """For each parser, what to do with an input, and the inputs to start from."""
    from llvmlite import ir

    import typestore as ts
    from tests import fuzz_types
    from tests.debuginfo.test_reading import FORMS
    from tests.formats.test_llvm import EVERY_ENTITY
    from tests.formats.test_mlir import MODULE
    from tests.outputs.test_conformance import MAKERS
    from tests.sample_kinds import Box, Enum
    from tests.support import ROOT, SAMPLES, cases
    from tests.values import codecs
    from typestore import c, cli, debuginfo
    from typestore import data as language
    from typestore.engine.snapshot import Snapshot
    from typestore.formats import archive, llvm, mlir, spirv
    from typestore.formats.archive import frame
    from typestore.interop import llvmlite as emit
    from typestore.interop.clang import parse_header

    host = ts.DataLayout.host()

    def distinct(ctx):
        return Snapshot(ctx).distinct

    def attempt(call, *arguments, **options):
        with contextlib.suppress(ts.TypeStoreError):
            return call(*arguments, **options)

    def use(ctx):
        structs = list(ctx.structs.values())
        for write in (llvm.format_definitions, mlir.format_module, spirv.format_module):
            attempt(write, structs, max_length=100_000)
        for struct in structs[:4]:
            attempt(host.struct_layout, struct)
            attempt(spirv.format_module, [struct], buffer_layout=ts.BufferLayout("std140"))
            attempt(ts.draw_layout, struct, ts.BufferLayout("scalar"))
            attempt(ts.BufferLayout("wgsl").type_layout, struct)
            attempt(ts.link, ts.Context(), struct, match="name")
        for write in (debuginfo.format_llvm, debuginfo.format_mlir):
            attempt(write, distinct(ctx), max_length=100_000)
        assert all(re.search("holds itself|no body|lower", it.message) for it in ts.verify(ctx))
        data = archive.dumps(ctx)
        assert archive.dumps(archive.loads(data)) == data

    def reader(*parsers):
        def read(data):
            for parse in parsers:
                ctx = ts.Context()
                if attempt(parse, ctx, data) is None:
                    assert not ctx.structs and not distinct(ctx)
                else:
                    use(ctx)

        return read

    def read_layout(data):
        ctx = ts.Context()
        if layout := attempt(ts.DataLayout, data.decode("utf-8", "surrogateescape")):
            body = [ctx.i1, ctx.ptr, ctx.f80, ctx.vector(ctx.i8, 3), ctx.i128]
            assert layout.struct_layout(ctx.literal(body)).offsets[0] == 0

    def has_usable_fields(ctx):
        """These two kinds of the tests have no verify(), so their own lower() would raise."""
        boxes = all(isinstance(it.element, ts.Type) for it in ctx.types(Box))
        return boxes and all(isinstance(it.args, tuple) for it in ctx.types(Enum))

    def read_archive(content):
        if (ctx := attempt(archive.loads, frame.wrap(content, 2))) and has_usable_fields(ctx):
            use(ctx)
            for node in ts.link(ts.Context(), ctx):
                if isinstance(node, c.CType):
                    attempt(c.Abi.host().lower, node)
                if isinstance(node, ts.Type):
                    attempt(host.type_layout, node)
                    attempt(llvm.format_type, node, layout=host, max_length=100_000)

    def read_source(data):
        with tempfile.NamedTemporaryFile() as file, contextlib.redirect_stdout(io.StringIO()):
            Path(file.name).write_bytes(data)
            with contextlib.redirect_stderr(io.StringIO()):
                assert cli.main(["layout", "--source", file.name]) in (0, 2)
                assert cli.main(["diff", "--source", file.name, file.name]) in (0, 2)

    def read_triple(data):
        for look_up in (ts.DataLayout.for_target, c.Abi.for_target):
            attempt(look_up, data.decode("utf-8", "surrogateescape"))

    values = ts.Context()
    byte, flag = language.Int(values, 8, False), values.i1
    choice = language.Enum(values, [("a", [("x", flag)]), ("b", []), ("c", [("y", values.f16)])])
    niche = language.Enum(values, [("none", []), ("some", [("to", language.Ref(values, byte))])])
    bits = c.Record(values, "bits")
    bits.define([c.Member(f"m{n}", c.Scalar(values, "int"), bits=n) for n in (1, 9, 30)])
    parts = [choice, niche, bits, values.f80, values.vector(flag, 11), values.array(choice, 0)]
    parts.insert(0, language.Matrix(values, values.f32, 2, 3, row_major=True))
    parts.append(language.Struct(values, [(f"f{n}", it) for n, it in enumerate(parts)]))
    layouts = [*map(ts.DataLayout.for_target, ("x86_64-linux-gnu", "i686-linux-gnu", "s390x"))]
    layouts += map(ts.BufferLayout, ("std140", "wgsl"))

    def read_value(data):
        for t, layout in itertools.product(parts, layouts):
            if (value := attempt(layout.unpack, t, data)) is not None:
                packed = layout.pack(t, value)
                assert layout.pack(t, layout.unpack(t, packed)) == packed
                if isinstance(layout, ts.BufferLayout):
                    continue
                module = ir.Module(context=ir.Context())
                variable = emit.define_global(module, layout, t, "g", value)
                emit.debug_type(module, layout, t)
                function = ir.Function(module, ir.FunctionType(ir.VoidType(), []), "f")
                builder = ir.IRBuilder(function.append_basic_block())
                if t in (choice, niche):
                    emit.load_variant(builder, layout, t, variable)
                    emit.store_variant(
                        builder, layout, t, emit.alloca(builder, layout, t), value[0]
                    )

    def read_header(data):
        ctx, text = ts.Context(), data.decode("ascii", "ignore")
        # An include could name any file of this machine.
        if "#" in text or "%:" in text or "??" in text or "_Pragma" in text or "__has" in text:
            return
        header = attempt(parse_header, ctx, text)
        assert header is not None or not ctx.types(c.Record)
        for mapping in (header.types, header.functions, header.variables) if header else ():
            for name in mapping:
                attempt(c.Abi.host().lower, mapping[name])
        if header:
            dict(header.constants)
            attempt(c.format_header, dict(header.functions), c.Abi.host())

    texts = [case[part] for case in cases("llvm_syntax")[::3] for part in ("defs", "type")]
    metadata = "!0 =" + (ROOT / "examples/server.ll").read_text().partition("\n!0 =")[2]
    small = ts.Context()
    debuginfo.parse_mlir(small, FORMS["earlier"])
    archives = [path.read_bytes() for path in sorted(SAMPLES.glob("*.tsa"))]
    archives.append(archive.dumps(small))
    with_c = ts.Context()
    for kind in ("c.record", "c.function", "c.array", "test.enum", "test.box"):
        MAKERS[kind](with_c, 0)
    archives.append(archive.dumps(with_c))
    return {
        "llvm": (reader(llvm.parse_module, llvm.parse_type), [*texts, *EVERY_ENTITY.splitlines()]),
        "mlir": (
            reader(mlir.parse_module, mlir.parse_type),
            [MODULE, *(case["text"] for case in cases("mlir_syntax")[::2])],
        ),
        "layout": (read_layout, [case["text"] for case in cases("datalayout_strings")]),
        "debug": (
            reader(debuginfo.parse_llvm, debuginfo.parse_mlir),
            [
                *FORMS.values(),
                metadata,
                *(line.replace(": !", ": ") for line in metadata.split("\n")),
            ],
        ),
        "archive": (read_archive, [frame.unwrap(data) for data in archives]),
        "source": (read_source, [(ROOT / "examples/packet.ll").read_bytes(), metadata]),
        "triple": (read_triple, ["x86_64-pc-windows-msvc", "thumbv8m.main-none-eabi", "bpfel"]),
        "value": (read_value, [bytes(96), bytes([1] * 96)]),
        "codec": (codecs.check_bytes, codecs.SEEDS),
        "types": (fuzz_types.check_bytes, fuzz_types.SEEDS),
        "header": (read_header, [HEADER]),
    }


def fuzz(parser, seconds):
    import atheris

    with atheris.instrument_imports(include=["typestore"]):
        target, seeds = targets()[parser]
    folder = Path(tempfile.mkdtemp(prefix=f"typestore-fuzz-{parser}-"))
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048"]
    atheris.Setup(["fuzz", str(folder), f"-artifact_prefix={folder}/", *limits], target)
    atheris.Fuzz()


def main():
    options = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    options.add_argument("--seconds", type=int, default=600, help="for each parser")
    options.add_argument("--only", choices=PARSERS)
    arguments = options.parse_args()
    if arguments.only:
        return fuzz(arguments.only, arguments.seconds)

    def run(parser):
        command = [sys.executable, "-m", "tests.fuzz", f"--seconds={arguments.seconds}"]
        done = subprocess.run([*command, f"--only={parser}"], capture_output=True)
        lines = done.stderr.decode(errors="replace").splitlines()[-30 if done.returncode else -1 :]
        print(f"{parser}: {done.stdout.decode(errors='replace')}", *lines, sep="\n", flush=True)
        return done.returncode

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return int(any(list(pool.map(run, PARSERS))))


if __name__ == "__main__":
    sys.exit(main())
