"""Each public value that can be pickled, and the hashes that must keep their values.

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
from tests.sample_kinds import Enum, Slice
from typestore import c, debuginfo, kinds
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
    yield from {type(it).__name__: it for it in ts.walk(*ctx.structs.values())}.items()
    yield from {state.name: state for state in ts.StructState}.items()
    yield from {
        "a context": ctx,
        "its structs": ctx.structs,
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
    yield from _things_since_version_2()


def _things_since_version_2():
    ctx, abi = ts.Context(), c.Abi.for_target("aarch64-linux-gnu")
    double, record = c.Scalar(ctx, "double"), c.Record(ctx, "node")
    record.define(
        [
            c.Member("next", c.Pointer(ctx, record), align=16),
            c.Member("flags", c.Scalar(ctx, "unsigned int"), bits=3),
            c.Member("tail", c.Array(ctx, double, None)),
        ],
        pack=8,
    )
    function = c.Function(ctx, record, [double, record], True)
    call = abi.lower_call(function, extra=[c.Scalar(ctx, "short")])
    tree = Enum(ctx, "Tree", (ctx.i32,))
    tree.set_body((("leaf", ctx.i32), ("node", Slice(ctx, tree, 2))))
    yield from {f"C's {type(it).__name__}": it for it in ts.walk(function)}.items()
    yield from {
        "a C member": record.members[1],
        "an ABI": abi,
        "a call": call,
        "a passing": call.arguments[1],
        "a piece": call.arguments[1].pieces[0],
        "a target's layout": abi.layout,
        "a buffer layout": ts.BufferLayout("std140"),
        "a picture": ts.draw_layout(ctx.define("P", [ctx.i8, ctx.f64]), abi.layout),
        "a user's type": tree,
        "a cache": kinds.Cache(),
        "a C record's debug type": debuginfo.describe(record, abi),
    }.items()


def seen(thing, depth=2):
    """What its public attributes show."""
    if inspect.isroutine(thing) or isinstance(thing, type):
        return thing.__name__
    if isinstance(thing, BaseException | ts.StructState):
        return ascii(str(thing))
    if isinstance(thing, c.CType):  # Its spelling has changed since version 2, and its key cannot.
        return ts.fingerprint(thing).hex()
    if hasattr(thing, "items"):
        return [[seen(key, 0), seen(it, 0)] for key, it in thing.items()]
    if isinstance(thing, tuple | list):
        return [seen(it, 0) for it in thing]
    if not (depth or isinstance(thing, c.Passing)) or not type(thing).__module__.startswith(
        "typestore"
    ):
        return ascii(thing)
    public = {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}
    return {name: seen(it, max(depth - 1, 0)) for name, it in public.items() if not callable(it)}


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
