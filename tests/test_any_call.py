"""Calls anything public with anything, and feeds the results back in.

A call gives a result, a TypeError or one of our errors. One that fails changes nothing.
"""

import copy
import ctypes
import inspect
import pickle
import re
from collections.abc import Iterator, Mapping

import numpy as np
from hypothesis import note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from llvmlite import ir

import typestore as ts
from tests.interface import exported, members, parameters
from tests.sample_kinds import Alias, Box, Enum, Slice, Tensor
from tests.support import observable, read
from typestore import c, data, debuginfo
from typestore.formats import archive

# These take paths, or an llvmlite function to write into, and have tests of their own.
LEFT_OUT = ("archive.save", "archive.load", "link_files", "gep", "_c", "_member", "member_address")
LEFT_OUT += ("parse_header",)  # It needs libclang.
LEFT_OUT += ("define_global", "_variant", "debug_type", "alloca", "memoized")
FUNCTIONS = [
    *(
        it
        for name, it in exported()
        if inspect.isroutine(it) and not name.endswith(LEFT_OUT) and "strategies" not in name
    ),
    ts.StructBuilder,
    lambda text: ts.DataLayout(text),
    lambda rules: ts.BufferLayout(rules),
    lambda ctx, element, count: Slice(ctx, element, count),
    lambda ctx, element, body: Tensor(ctx, element, body),
    lambda ctx, element: Box(ctx, element),
    lambda ctx, name, params: Enum(ctx, name, params),
    lambda ctx, name, t: Alias(ctx, name).set_body(t),
    lambda ctx, scalar: c.Scalar(ctx, scalar),
    lambda ctx, c_part: c.Pointer(ctx, c_part),
    lambda ctx, c_part, count: c.Array(ctx, c_part, count),
    lambda ctx, c_part, extra, variadic: c.Function(ctx, c_part, extra, variadic),
    lambda ctx, name, packed: c.Record(ctx, name, packed),
    lambda name, c_part, *, bits=None, align=None: c.Member(name, c_part, bits=bits, align=align),
    lambda ctx, bits, packed: data.Int(ctx, bits, packed),
    lambda ctx, t: data.Ref(ctx, t),
    lambda ctx, pairs, packed, align: data.Struct(ctx, pairs, packed, align),
    lambda ctx, pairs, pack: data.Struct(ctx, pairs, pack=pack),
    lambda ctx, pairs, pack, align: data.Union(ctx, pairs, pack, align),
    lambda ctx, bits, int_params: data.Int(ctx, bits, valid=int_params),
    lambda ctx, t, address_space: data.Ref(ctx, t, address_space),
    lambda ctx, t, count: data.Vector(ctx, t, count),
    lambda ctx, int_params: data.Enum(ctx, [("a", []), ("b", [])], values=int_params),
    lambda ctx, t: c.Atomic(ctx, t),
    lambda ctx, name, count, c_part: c.Enum(ctx, name, [(name, count)], c_part),
    lambda ctx, t, count, packed: data.Matrix(ctx, t, count, 3, packed),
    lambda ctx, name, pairs: data.Enum(ctx, [(name, pairs), ("other", [])]),
]
PROTOCOLS = (str, repr, hash, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it)))
START = """
    %list = type { i32, %list*, void (i8, %later*)* }  %later = type opaque
    %holder = type <{ i8, [2 x %later] }>  %0 = type { <vscale x 2 x i8> }
"""
NAMES = ["list", "later", "list.1", "", "\x000", "a\0b", "\udcff", "\ud800", "f1", "_fields_"]
NUMBERS = [0, 1, 2, 8, 32, -1, 2**23, 2**32, 2**63, 2**64, 10**5000]
TEXTS = [
    *("e", "p:8:8-a:256", "%list*", "%later = type { %holder }", "%later = type { %new* }", START),
    *('!llvm.struct<"later", (i8)>', '!a = !llvm.struct<"new", opaque>', "\ud800", b"\xff\xfe{"),
    '!0 = !DICompositeType(name: "c", elements: !{!0, null}, flags: 1, size: "big")',
    '#a = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int">',
]
JUNK = [None, True, 1.0, "", "i8", b"", (), [None], [[]], {}, object, ir.Context, 10**5000, -1]
CONSTANTS = {
    "name": NAMES,
    "prefix": NAMES,
    "path": ["0", "f1", "1.0", "other", "list.f1", "", "9" * 30],
    "text": TEXTS,
    "use_errno": [False, True],
    "triple": ["avr", "x86_64-linux-gnu", "vax"],
    "kind": ["DISubrange", "DISubprogram", "DINamespace", "DIBasicType", "tuple"],
    "tag": ["DW_TAG_union_type", "0"],
    "encoding": ["DW_ATE_signed", ""],
    "is_variable": [lambda t: t.children == (), lambda t: False],
    "compiler": [None, "clang", "gcc"],
    "on_conflict": ["rename", "error"],
    "rules": ["std430", "scalar", "std420"],
    "scalar": ["void", "char", "float _Complex", "long", "uint8_t"],
    **dict.fromkeys(("bits", "align", "pack"), (None, *NUMBERS)),
    "value": [0, -1, 1.5, True, {}, [], [0, 0], {"f1": 1}, ("other", {}), ("list", [0]), 10**5000],
    "cls": [ts.Type, ts.StructType, Box, ts.Node],
    "match": ["stem", "name", "body"],
    "field_names": [None, [], ["x"], ["x", None], ["x", "x"]],
    "max_height": [0, 200, 2**64],
    "max_length": [0, 100, 10_000],
    "data": [archive.dumps(read(START)), b"\x89TYPES\r\n"],
    "c_type": [ctypes.c_int, ctypes.c_char_p * 2, ctypes.Structure, ctypes.Union, ctypes.Array],
    "dtype": [np.dtype(it) for it in ("i4", "u1,f8", ">i2", "O", "(2,0)f2", [("a", "S3")], [])],
    "ir_type": [ir.IntType(0), ir.IntType(8), ir.ArrayType(ir.VoidType(), 1), ir.Type()],
    **dict.fromkeys(
        ("packed", "opaque", "scalable", "variadic", "names", "opaque_pointers", "bodies"),
        (False, True),
    ),
    **dict.fromkeys(
        ("width", "count", "address_space", "vscale", "offset", "size_in_bits", "offset_in_bits"),
        NUMBERS,
    ),
}
# We subclass these, but their interface is that of ctypes or llvmlite. tests/interop covers them.
FOREIGN = (type(ctypes.POINTER(ctypes.c_int)), type(ctypes.CFUNCTYPE(None)), ir.Type)
NODES = ts.Type | debuginfo.DebugNode
CLASSES = {
    **dict.fromkeys(("ctx", "dest", "source"), ts.Context),
    **dict.fromkeys(("t", "a", "b", "element", "result"), ts.Type),
    **dict.fromkeys(("type", "pointee"), NODES),
    **dict.fromkeys(("s", "struct", "structs"), ts.StructType),
    "abi": c.Abi,
    "c_part": c.CType,
    "record": c.Record,
    "function": c.Function,
    "key": ts.StructKey,
    "layout": ts.DataLayout | ts.BufferLayout,
    "buffer_layout": ts.BufferLayout,
    "llvmlite_context": ir.Context,
}


class AnyCall(RuleBasedStateMachine):
    @initialize(random=st.randoms(use_true_random=True))
    def start(self, random):
        self.random = random
        ctx, other = read(START), ts.Context()
        self.contexts = (ctx, other)
        builder = ts.StructBuilder(ctx, "growing")
        record, member = c.Record(ctx, "r"), c.Member("m", c.Scalar(ctx, "int"))
        self.pool = [
            *(ctx, ctx, ctx, other, other.i8, ctx.structs, ctx.void, ctx.f80, ir.Context()),
            *ts.walk(*ctx.structs.values()),
            *(Box(ctx, ctx.i8), Alias(ctx, "later"), c.Abi.host(), record, member),
            c.Function(ctx, record, [member.type], variadic=True),
            *(builder, builder.add(ctx.i16, "first"), ts.StructKey.identified("list")),
            *(
                ts.DataLayout.host(),
                ts.BufferLayout("std140"),
                debuginfo.composite(ctx, "c"),
                debuginfo.node(ctx, "DISubrange"),
            ),
        ]

    def any(self, wanted):
        return self.random.choice([it for it in self.pool if isinstance(it, wanted)])

    def some(self, make):
        return [make() for _ in range(self.random.randrange(4))]

    def argument(self, name, others):
        choice = self.random.choice
        if self.random.random() < 0.1:
            return choice([*JUNK, choice(self.pool)])
        if name == "source" and "indices" in others:
            return self.any(ts.Type)
        if name == "indices":
            return [0, *self.some(lambda: choice([0, 1, choice(NUMBERS), self.any(ts.Field)]))]
        if name == "mapping":
            return dict(self.some(lambda: (self.any(ts.Type), self.any(ts.Type))))
        if name in ("members", "extra"):
            return self.some(lambda: self.any(c.Member if name == "members" else c.CType))
        if name == "declarations":
            return dict(self.some(lambda: (choice(NAMES), self.any(ts.Type))))
        if name == "pairs":
            return self.some(lambda: (choice(NAMES), self.any(ts.Type)))
        if name == "int_params":
            return self.some(lambda: choice(NUMBERS))
        if name in ("body", "params", "type_params", "roots", "elements"):
            wanted = choice([ts.Type, debuginfo.DebugNode]) if name[0] in "re" else ts.Type
            return self.some(lambda: self.any(wanted))
        return choice(CONSTANTS[name]) if name in CONSTANTS else self.any(CLASSES[name])

    def call(self, function):
        wanted = {it.name: it for it in parameters(function) if it.kind is not it.VAR_KEYWORD}
        arguments, options = [], {}
        for name, it in wanted.items():
            if it.kind is it.VAR_POSITIONAL:
                arguments += self.some(lambda: self.any(NODES))
            elif it.default is it.empty and it.kind is not it.KEYWORD_ONLY:
                arguments.append(self.argument(name, wanted))
            elif it.default is it.empty or self.random.random() < 0.5:
                options[name] = self.argument(name, wanted)
        self.attempt(function, *arguments, **options)

    def attempt(self, function, /, *arguments, **options):
        note(function)
        before = [observable(ctx) for ctx in self.contexts]
        try:
            result = function(*arguments, **options)
            if isinstance(result, Iterator):
                result = tuple(result)
        except (ts.TypeStoreError, TypeError):
            assert [observable(ctx) for ctx in self.contexts] == before
            return
        parts = result.values() if isinstance(result, Mapping) else ()
        for it in (result, *parts, *(result if isinstance(result, tuple) else ())):
            is_ours = type(it).__module__.startswith(("typestore", "tests"))
            if (
                is_ours
                and not isinstance(it, FOREIGN)
                and not any(it is other for other in self.pool)
            ):
                self.pool.append(it)

    @rule()
    def a_function(self):
        self.call(self.random.choice(FUNCTIONS))

    @rule()
    def a_member(self):
        owner = self.any(self.random.choice(list(dict.fromkeys(map(type, self.pool)))))
        for name in self.random.choices(members(type(owner)) or ["__class__"], k=3):
            if inspect.isroutine(it := getattr(type(owner), name, None)) and callable(it):
                self.call(getattr(owner, name))
            else:
                self.attempt(getattr, owner, name)

    @rule()
    def a_protocol(self):
        self.attempt(self.random.choice(PROTOCOLS), self.any(object))

    def teardown(self):
        for ctx in getattr(self, "contexts", ()):
            problems = [it.message for it in ts.verify(ctx)]
            assert all(re.search("holds itself|no body|lower", it) for it in problems), problems
            stored = archive.dumps(ctx)
            assert archive.dumps(archive.loads(stored)) == stored


TestAnyCall = AnyCall.TestCase
TestAnyCall.settings = settings(stateful_step_count=60)
