"""The core's messages, word for word: each names the place, the cause and, if it can, the mend."""

from fractions import Fraction

import pytest

import typestore as ts
from tests.support import nested
from typestore import debuginfo as di
from typestore.debuginfo.nodes import plain_node
from typestore.engine.registry import rebuild
from typestore.formats import llvm
from typestore.support.arguments import require


def named(ctx):
    with ts.StructBuilder(ctx, "P") as builder:
        builder.add(ctx.i8, "x"), builder.add(ctx.i8, "y")
    return builder.type


def holds_itself(ctx):
    struct = ctx.identified("Loop")
    array = ctx.array(struct, 2)
    struct.set_body([array])
    return ctx.literal([array])


MESSAGES = {
    (lambda c: c.literal([c.i8, c.i8, ts.Context().i8])): (
        "ContextMismatchError: struct field 2 is i8 of another context; make it in this one, "
        "or bring it over with link()"
    ),
    (lambda c: c.integer(1.0)): ("TypeError: an integer's width must be an int, not float"),
    (lambda c: c.integer(2**128 - 1)): (
        "InvalidTypeError: an integer's width must be from 1 to 8388608, not "
        "340282366920938463463374607431768211455"
    ),
    (lambda c: c.integer(2**128)): (
        "InvalidTypeError: an integer's width must be from 1 to 8388608, not a number of 129 bits"
    ),
    (lambda c: c.pointer(address_space="1")): (
        "TypeError: an address space must be an int, not str"
    ),
    (lambda c: c.array(c.i8, None)): ("TypeError: an array's count must be an int, not NoneType"),
    (lambda c: c.vector(c.i8, True)): ("TypeError: a vector's count must be an int, not bool"),
    (lambda c: c.target("t", [], [1.0])): (
        "TypeError: an integer parameter must be an int, not float"
    ),
    (lambda c: c.identified("\ud800")): (
        "InvalidTypeError: the name '\\ud800' is not what any bytes decode to; make it with "
        "data.decode('utf-8', 'surrogateescape')"
    ),
    (lambda c: c.literal([]).mark_opaque()): (
        "RedefinitionError: {} has a body, so it cannot be marked opaque; make an opaque "
        "struct of another name"
    ),
    (lambda c: c.literal([]).field("x")): (
        "InvalidIndexError: {} has no field named 'x'; its fields have no names"
    ),
    (lambda c: named(c).field("z")): (
        "InvalidIndexError: %P has no field named 'z'; its names are 'x', 'y'"
    ),
    (lambda c: c.__init__()): ("TypeError: a context is set up once; make a new one instead"),
    (lambda c: ts.ArrayType()): (
        "TypeError: ArrayType objects are made by a Context, not directly"
    ),
    (lambda c: ts.StructKey()): (
        "TypeError: make a key with StructKey.literal() or StructKey.identified()"
    ),
    (lambda c: ts.Field()): (
        "TypeError: a Field comes from StructBuilder.add() or StructType.fields"
    ),
    (lambda c: delattr(ts.StructKey.identified("s"), "name")): (
        "AttributeError: property 'name' of 'StructKey' object has no deleter"
    ),
    (lambda c: ts.verify(None)): ("TypeError: verify() takes a Context or a Type, not NoneType"),
    (lambda c: llvm.parse_module(None, "")): (
        "TypeError: the context must be a Context, not NoneType"
    ),
    (lambda c: llvm.format_definitions([None])): (
        "TypeError: each root must be a Type, not NoneType"
    ),
    (lambda c: llvm.format_definitions([c.i8, c.i16, ts.Context().i32])): (
        "ContextMismatchError: <IntegerType i32> and <IntegerType i8> belong to different "
        "contexts; join them with link()"
    ),
    (lambda c: llvm.format_body(holds_itself(c))): (
        "UnsupportedTypeError: %Loop holds itself by value (%Loop → %Loop); break the cycle "
        "with a pointer"
    ),
    (lambda c: require(c, Fraction, "it")): (
        "TypeError: it must be a fractions.Fraction, not Context"
    ),
    (lambda c: str(nested(c.i8, 50, width=2))): (
        "LimitError: the text would be longer than 67,108,864 characters, since a shared part"
        " is spelled out at each use; use a writer with a larger max_length=, or an archive"
    ),
    (lambda c: ts.DataLayout("").abi_align(c.literal([c.i8, c.vector(c.i8, 1, scalable=True)]))): (
        "UnsizedTypeError: { i8, <vscale x 1 x i8> } holds a scalable type, but not as "
        "vectors all of one type, so there is no layout to give"
    ),
    (lambda c: rebuild(c, ("array",), [])): (
        "InvalidTypeError: no type has the shape ('array',) and 0 children"
    ),
    (lambda c: plain_node(c, ("debug", "DICompositeType"), [])): (
        "InvalidTypeError: a composite is keyed by its identity, not by its content"
    ),
    (lambda c: plain_node(c, ("debug", "X", "a"), [])): (
        "InvalidTypeError: no debug node has the shape ('debug', 'X', 'a')"
    ),
    (lambda c: plain_node(c, ("debug", "X", "a", "word", ")"), [])): (
        "InvalidTypeError: ')' is not a keyword, such as 'DW_TAG_member'"
    ),
    (lambda c: di.node(c, "DIThing")): (
        "InvalidTypeError: 'DIThing' is not a kind of debug node; use one of DIFile, "
        "DICompileUnit, DINamespace, DIBasicType, DIDerivedType, DICompositeType, "
        "DISubroutineType, DISubprogram, DIEnumerator, DISubrange, DITemplateTypeParameter, "
        "DITemplateValueParameter"
    ),
    (lambda c: di.node(c, "DINamespace", size=1)): (
        "TypeError: a DINamespace has no field 'size'; it has scope, name, exportSymbols"
    ),
    (lambda c: di.node(c, "DIFile", filename=1)): (
        "TypeError: the field 'filename' of a DIFile must be a str, not int"
    ),
    (lambda c: di.node(c, "DIBasicType", size="1")): (
        "TypeError: the field 'size' of a DIBasicType must be an int, not str"
    ),
    (lambda c: di.node(c, "DINamespace", scope=1)): (
        "TypeError: the field 'scope' of a DINamespace takes debug nodes, not int"
    ),
    (lambda c: di.node(c, "DISubroutineType", types=[1])): (
        "TypeError: the field 'types' of a DISubroutineType takes debug nodes, not int"
    ),
    (lambda c: di.node(c, "DICompileUnit", emissionKind="x")): (
        "InvalidTypeError: the field 'emissionKind' of a DICompileUnit takes a keyword that "
        "LLVM 22 knows, such as 'NoDebug', not 'x'"
    ),
    (lambda c: di.composite(c, "S", size=8).set_body([], size_in_bits=0)): (
        "RedefinitionError: <DICompositeType DW_TAG_structure_type 'S'> already has another "
        "'size'; a body is set once, so make a new composite"
    ),
}


@pytest.mark.parametrize(("call", "expected"), MESSAGES.items(), ids=range(len(MESSAGES)))
def test_the_whole_message(ctx, call, expected):
    with pytest.raises((ts.TypeStoreError, TypeError, AttributeError)) as caught:
        call(ctx)
    assert f"{caught.typename}: {caught.value}" == expected


def test_a_long_spelling_is_cut_to_its_limit(ctx):
    fits, too_long = (repr(ctx.identified("n" * length)) for length in (159, 160))
    assert (fits, too_long) == (f"<StructType %{'n' * 159}>", f"<StructType %{'n' * 156}...>")


def test_one_type_in_place_of_a_list_names_the_argument(ctx):
    for what, call, *before in [
        ("a function's params", ctx.function, [ctx.i8]),
        ("a struct's body", ctx.literal),
        ("a struct's body", ctx.define, "s"),
        ("a struct's body", ctx.identified("s").set_body),
        ("type_params", ctx.target, "t"),
    ]:
        with pytest.raises(TypeError, match=f"^{what} must be a list of types, not IntegerType$"):
            call(*before, ctx.i8)
