import pytest

import typestore as ts
from tests.support import cases, observable
from typestore import StructKey, StructState
from typestore.formats import llvm


def test_every_recorded_sequence_of_mlir_calls():
    for case in cases("struct_states"):
        ctx, results = ts.Context(), []
        for step in case["steps"]:
            body = [
                results[int(it[1:])] if it[0] == "$" else getattr(ctx, it)
                for it in step.get("body", ())
            ]
            if step["op"] == "set_body":
                struct = results[step["target"]]
                assert struct.mutate(body, step["packed"]) is step["ok"], case["id"]
            else:
                arguments = [step["name"]] if "name" in step else []
                if "body" in step:
                    struct = getattr(ctx, step["op"])(*arguments, body, packed=step["packed"])
                else:
                    struct = getattr(ctx, step["op"])(*arguments)
                same_as = results.index(struct) if struct in results else None
                assert same_as == step["same_as"], case["id"]
                results.append(struct)
            spelled = {ctx.f32: "f32", ctx.f64: "f64"}
            assert step["state"] == {
                "identified": struct.is_identified,
                "name": struct.name,
                "packed": struct.is_packed,
                "opaque": struct.is_opaque,
                "initialized": struct.is_initialized,
                "body": [
                    f"${results.index(it)}" if it in results else spelled.get(it, str(it))
                    for it in struct.body
                ],
            }, case["id"]


@pytest.mark.parametrize(
    ("name", "body", "packed", "difference"),
    [
        ("defined", "i8 i32", False, "%defined already has a body, whose field 1 is i16, not i32"),
        ("defined", "i8", False, "%defined already has a body, with 2 fields, not 1"),
        ("defined", "i8 i16", True, "%defined already has that body, but not packed"),
        ("tight", "", False, "%tight already has that body, but packed"),
        ("empty", "", True, "%empty already has that body, but not packed"),
        ("marked", "", False, "%marked is marked opaque and takes no body"),
    ],
)
def test_a_conflict_says_what_differs_and_changes_nothing(ctx, name, body, packed, difference):
    ctx.define("defined", [ctx.i8, ctx.i16])
    ctx.define("tight", [], packed=True)
    ctx.define("empty", [])
    ctx.opaque("marked")
    before = observable(ctx)
    fields = [getattr(ctx, it) for it in body.split()]
    with pytest.raises(ts.RedefinitionError, match=f"^{difference}; .*another name$"):
        ctx.define(name, fields, packed=packed)
    with pytest.raises(ts.RedefinitionError, match=difference):
        ctx.structs[name].set_body(fields, packed=packed)
    assert observable(ctx) == before


def test_the_very_tuple_of_the_body_still_conflicts_in_its_packing(ctx):
    struct = ctx.define("s", [ctx.i8])
    assert ctx.define("s", struct.body) is struct
    with pytest.raises(ts.RedefinitionError):
        ctx.define("s", struct.body, packed=True)


def test_nothing_is_packed_unless_it_is_asked_to_be(ctx):
    assert ctx.new_identified("a", []).is_packed is False
    llvm.parse_module(ctx, "%b = type opaque")
    ctx.identified("c")
    assert ts.verify(ctx) == []


def test_a_literal_never_changes(ctx):
    literal = ctx.literal([ctx.i8])
    assert (literal.state, literal.is_literal, literal.name) == (StructState.DEFINED, True, None)
    with pytest.raises(ts.RedefinitionError, match=r"^{ i8 } is a literal"):
        literal.set_body([ctx.i8])
    with pytest.raises(ts.RedefinitionError, match=r"^{ i8 } has a body"):
        literal.mark_opaque()


def test_a_failure_leaves_no_name_and_uses_up_none(ctx):
    def failing():
        yield ctx.i8
        raise KeyError

    for make in (ctx.define, ctx.new_identified):
        for body, error in [
            ([ctx.void], ts.InvalidTypeError),
            ([ts.Context().i8], ts.ContextMismatchError),
            ([None], TypeError),
            (failing(), KeyError),
        ]:
            with pytest.raises(error):
                make("s", body)
    assert not ctx.structs
    assert ctx.new_identified("s", []).name == "s"


def test_an_invalid_element_raises_in_every_state(ctx):
    for struct in (ctx.identified("a"), ctx.opaque("b"), ctx.define("c", []), ctx.literal([])):
        with pytest.raises(ts.InvalidTypeError):
            struct.mutate([ctx.void])
    assert ctx.structs["a"].state is StructState.DECLARED


def test_a_struct_may_hold_itself_and_is_then_unsized(ctx):
    struct = ctx.identified("s")
    assert struct.mutate([ctx.array(struct, 0)])
    assert (struct.is_sized, struct.is_scalable, struct.is_packed) == (False, False, False)


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("", '%""'),
        ("a-b._C9", "%a-b._C9"),
        ("7", '%"7"'),
        ("\x007", "%7"),
        ("\x004294967295", "%4294967295"),
        ("\x004294967296", '%"\\004294967296"'),
        ("\x0007", '%"\\0007"'),
        ("\x00²", '%"\\00\\C2\\B2"'),
        ('é"\\\n ~\x7f', '%"\\C3\\A9\\22\\\\\\0A ~\\7F"'),
        ("\udcff", '%"\\FF"'),
    ],
)
def test_any_bytes_are_a_name(ctx, name, spelled):
    assert (ctx.identified(name).name, str(ctx.identified(name))) == (name, spelled)


def test_a_name_is_a_plain_str_for_one_string_of_bytes(ctx):
    class Name(str):
        pass

    assert type(ctx.identified(Name("a")).name) is str
    assert ctx.identified(Name("a")) is ctx.identified("a")
    for make in (ctx.identified, ctx.opaque, ctx.fresh, ctx.target, StructKey.identified):
        for other in ("\ud800", "\udcc3\udca9"):
            with pytest.raises(ts.InvalidTypeError, match="is not what any bytes decode to"):
                make(other)
        for wrong in (b"a", None, ["a"]):
            with pytest.raises(TypeError, match=f"must be a str, not {type(wrong).__name__}"):
                make(wrong)


@pytest.mark.parametrize("method", ["fresh", "new_identified"])
def test_the_search_for_a_free_name_does_not_start_over(ctx, method):
    # Were each search to start from 1, this would take a billion steps.
    arguments = ["s"] if method == "fresh" else ["s", []]
    names = [getattr(ctx, method)(*arguments).name for _ in range(50_000)]
    assert names == ["s", *(f"s.{number}" for number in range(1, 50_000))]


def test_the_name_table_is_sorted_read_only_and_safe_to_iterate(ctx):
    for name in ("b.2", "c", "a", "b", "b.1"):
        ctx.identified(name)
    assert list(ctx.structs) == ["a", "b", "b.1", "b.2", "c"]
    assert [it.name for it in ctx.structs.with_prefix("b.")] == ["b.1", "b.2"]
    assert [ctx.fresh(name).name for name in ctx.structs][:2] == ["a.1", "b.3"]
    assert [ctx.fresh("c").name for _ in ctx.structs.with_prefix("c")] == ["c.2", "c.3"]
    assert list(ctx.structs) == sorted(ctx.structs) and len(ctx.structs) == 12
    assert repr(ctx.structs) == "<12 structs by name>"
    assert "z" not in ctx.structs and ctx.structs.get("z") is None
    with pytest.raises(TypeError):
        ctx.structs["z"] = ctx.structs["a"]
    with pytest.raises(TypeError, match="the prefix must be a str, not int"):
        ctx.structs.with_prefix(1)


def test_a_key_notes_how_things_stood_but_is_equal_across_a_mutation(ctx):
    struct = ctx.identified("s")
    before = struct.get_as_key()
    struct.set_body([ctx.i8], packed=True)
    after = struct.get_as_key()
    assert (before.body, before.is_packed, before.is_marked_opaque) == ((), False, False)
    assert (after.body, after.is_packed, after.is_marked_opaque) == ((ctx.i8,), True, False)
    assert before == after == StructKey.identified("s", opaque=True) != "s"
    assert (hash(before), before.hash_key()) == (hash(after), after.hash_key())
    assert ctx.opaque("o").get_as_key().is_marked_opaque is True
    made = StructKey.identified("s")
    assert (made.is_identified, made.is_packed, made.is_marked_opaque) == (True, False, False)
    assert made.body == () and hash(made) != hash(StructKey.identified("t"))
    assert repr(after) == "<StructKey %s>"


def test_get_constructs_by_a_key(ctx):
    assert ctx.get(StructKey.identified("a", opaque=True)).state is StructState.OPAQUE
    assert ctx.get(StructKey.identified("b")).state is StructState.DECLARED
    assert ctx.get(StructKey.identified("b", opaque=True)).state is StructState.DECLARED
    other = ts.Context()
    assert ctx.get(other.define("c", [other.i8]).get_as_key()).state is StructState.DECLARED
    key = StructKey.literal([ctx.i8], packed=True)
    assert ctx.get(key) is ctx.literal([ctx.i8], packed=True)
    assert key == ctx.get(key).get_as_key() != StructKey.literal([ctx.i8])
    assert len({key, ctx.get(key).get_as_key(), StructKey.literal([])}) == 2
    assert (key.is_identified, key.is_marked_opaque, repr(key)) == (
        False,
        False,
        "<StructKey <{ i8 }>>",
    )
    with pytest.raises(ts.ContextMismatchError):
        other.get(key)
    with pytest.raises(TypeError, match="the key must be a StructKey, not str"):
        ctx.get("a")
    with pytest.raises(TypeError, match="struct field 1 must be a Type"):
        StructKey.literal([ctx.i8, "i8"])


def test_the_stable_hash_follows_its_documented_encoding(ctx):
    from xxhash import xxh3_64_digest as digest

    node = ctx.identified("N\udcff")
    key = StructKey.literal([ctx.i32, ctx.pointer(node), node], packed=True)
    named = digest(b"identified x4eff\n")
    fields = digest(b"integer 32\n") + digest(b"pointer 0\n" + named) + named
    expected = int.from_bytes(digest(b"literal 1\n" + fields))
    assert key.hash_key() == expected
    assert node.get_as_key().hash_key() == int.from_bytes(named)
    other = ts.Context()
    defined = other.define("N\udcff", [other.i8])
    body = [other.i32, other.pointer(defined), defined]
    assert StructKey.literal(body, packed=True).hash_key() == expected
