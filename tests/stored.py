"""Everything public that can be pickled, and the hashes that must keep their values.

`python -m tests.stored FILE`, run with a release, writes that release's sample.
"""

import base64
import inspect
import json
import pickle
import sys
import zlib
from pathlib import Path

import typestore as ts
from tests.interface import exported
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir

SAMPLES = Path(__file__).parent / "samples"
DEBUG_TEXT = """
!0 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 64, elements: !{!1})
!1 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !0, baseType: !2, size: 64)
!2 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !0, size: 64)
"""


def hashes():
    ctx = archive.load(SAMPLES / "version-1.tsa")
    found = {}
    for node in ts.walk(*ctx.structs.values()):
        found[ascii(str(node))] = [ts.fingerprint(node, names=it).hex() for it in (True, False)]
        if isinstance(node, ts.StructType):
            found[ascii(str(node))].append(node.get_as_key().hash_key())
    return found


def things():
    ctx, looped = archive.load(SAMPLES / "version-1.tsa"), ts.Context()
    looped.identified("s").set_body([looped.identified("s")])
    struct, layout = ctx.structs["List"], ts.DataLayout("e-p:32:32")
    builder = ts.StructBuilder(ctx, "growing")
    try:
        llvm.parse_type(ctx, "{ i8, ? }")
    except ts.ParseError as error:
        yield "an error", error
    yield from exported()
    yield from {type(it).__name__: it for it in ts.walk(*ctx.structs.values())}.items()
    yield from {state.name: state for state in ts.StructState}.items()
    yield from {
        "a context": ctx,
        "its structs": ctx.structs,
        "the class of its structs": type(ctx.structs),
        "a bound method": ctx.literal,
        "an inherited method": ts.Context.integer,
        "a method of a struct": ts.StructType.mutate,
        "a key": struct.get_as_key(),
        "a field": struct.field("tail"),
        "an unfinished field": builder.add(ctx.i16, "first"),
        "a builder": builder,
        "a layout": layout,
        "a struct's layout": layout.struct_layout(struct),
        "a problem": ts.verify(looped)[0],
        "a link's result": ts.link(looped, ctx),
        "an LLVM module": llvm.parse_module(ctx, 'target triple = "avr"\n%m = type { i8 }'),
        "an MLIR module": mlir.parse_module(ctx, '!a = !llvm.struct<"n", (i8)>'),
        "a debug module": debuginfo.parse_llvm(ctx, DEBUG_TEXT),
        "a composite": debuginfo.describe(struct, layout),
        "a debug node": debuginfo.basic_type(ctx, "int", 32, "DW_ATE_signed"),
    }.items()


def seen(thing, depth=2):
    """What its public attributes show."""
    if inspect.isroutine(thing) or isinstance(thing, type):
        return thing.__name__
    if isinstance(thing, BaseException | ts.StructState):
        return ascii(str(thing))
    if hasattr(thing, "items"):
        return [[seen(key, 0), seen(it, 0)] for key, it in thing.items()]
    if isinstance(thing, tuple | list):
        return [seen(it, 0) for it in thing]
    if not depth or not type(thing).__module__.startswith("typestore"):
        return ascii(thing)
    public = {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}
    return {name: seen(it, depth - 1) for name, it in public.items() if not callable(it)}


if __name__ == "__main__":
    pickles = {}
    for name, thing in things():
        try:
            data = pickle.dumps(thing)
            shown = seen(pickle.loads(data))
        except Exception as error:
            print(f"{name} cannot be pickled: {error}")
        else:
            pickles[name] = [base64.b64encode(zlib.compress(data)).decode(), shown]
    sample = {"hashes": hashes(), "pickles": pickles}
    Path(sys.argv[1]).write_text(json.dumps(sample, separators=(",", ":")) + "\n")
