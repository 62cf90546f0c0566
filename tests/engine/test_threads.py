"""Also run on free-threaded Python, where these threads really do run at once."""

import contextlib
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Slice, Tensor
from tests.support import read
from typestore import c, data
from typestore.formats import archive, llvm, mlir
from typestore.types.transaction import transact

THREADS = 8


@pytest.fixture(autouse=True)
def switch_often():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def together(work):
    barrier = threading.Barrier(THREADS)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


def test_importing_leaves_the_gil_as_it_was():
    script = (
        "import sys, typestore.cli, typestore.debuginfo, xxhash\n"
        "print(getattr(sys, '_is_gil_enabled', lambda: True)())"
    )
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert printed.strip() == str(not sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_threads_that_race_for_a_type_get_one_object(ctx):
    def make(_):
        made = []
        for width in range(1, 1500):
            array = ctx.array(ctx.integer(width), 2)
            made += [ctx.literal([array]), ctx.define(f"s{width}", [array]), ctx.function(array)]
        return made

    first, *others = together(make)
    assert all(other == first for other in others)


def test_threads_that_do_nothing_but_add_to_the_table_get_one_object():
    """Writers meet only in a tight loop, and on a busy machine only in some rounds."""

    def race(ctx):
        made = together(lambda _: list(map(ctx.array, [ctx.i8] * 3000, range(3000))))
        return all(other == made[0] for other in made) and ctx.stats()["array"] == 3000

    rounds = 60 if sysconfig.get_config_var("Py_GIL_DISABLED") else 2
    assert all(race(ts.Context()) for _ in range(rounds))


def test_threads_that_race_for_a_user_s_type_agree_on_it_and_its_body(ctx, x86):
    def make(number):
        made = []
        for count in range(300):
            alias = Alias(ctx, str(count))
            has_won = alias.mutate(ctx.array(ctx.i8, number))
            made.append((Box(ctx, alias), x86.alloc_size(Box(ctx, alias)) - 1))
            assert has_won == (made[-1][1] == number)
        return made

    first, *others = together(make)
    assert all(other == first for other in others)


def test_users_types_are_one_object_while_other_threads_take_theirs_back(ctx):
    """Those with no `verify` are made with no lock, and race with transactions that fail."""

    def make(number):
        made = []
        for count in range(600):
            if number % 4 == 0:
                with contextlib.suppress(KeyError), ctx.transaction():
                    Tensor(ctx, ctx.i8, (count, "a")), Slice(ctx, ctx.i8, count)
                    raise KeyError
            made += [Tensor(ctx, ctx.i8, [count, "a"]), Slice(ctx, ctx.i8, count)]
        return made

    first, *others = together(make)
    assert all(other == first for other in others) and ctx.literal(first)
    assert {*ctx.types(Tensor), *ctx.types(Slice)} == set(first) and ts.verify(ctx) == []


def test_threads_agree_on_sizes_and_values_while_others_take_theirs_back(ctx, x86):
    char = c.Scalar(ctx, "char")

    def make(count, length):
        record = c.Record(ctx, f"r{count}")
        record.define([c.Member("text", c.Array(ctx, char, length))])
        pair = data.Struct(ctx, [("record", record), ("number", ctx.i8)])
        option = data.Enum(ctx, [("None", []), ("Some", [("pair", pair)])])
        value = x86.unpack(pair, bytes(range(1, length + 2)))
        return option, x86.alloc_size(option), x86.pack(pair, value)

    def work(number):
        made = []
        for count in range(100):
            if number % 4 == 0:
                with contextlib.suppress(KeyError, ts.RedefinitionError), ctx.transaction():
                    raise KeyError(make(count, 200))
            made.append(make(count, count + 1))
        return made

    first, *others = together(work)
    assert all(other == first for other in others)
    assert [it[1:] for it in first] == [(n + 3, bytes(range(1, n + 3))) for n in range(100)]


def test_lookups_are_right_while_the_table_grows_and_shrinks(ctx):
    known = [ctx.array(ctx.i8, count) for count in range(500)]

    def work(number):
        for step in range(40):
            if number % 2:
                assert [ctx.array(ctx.i8, count) for count in range(500)] == known
                continue
            arrays = ", ".join(f"[{count} x %lost*]" for count in range(20 * step))
            with contextlib.suppress(ts.ParseError):
                llvm.parse_module(ctx, f"%lost = type {{ {arrays} }} oops")

    together(work)
    assert ctx.stats()["array"] == 500


def test_each_fresh_name_goes_to_one_thread(ctx):
    made = together(lambda _: [(ctx.fresh("f"), ctx.new_identified("n", [])) for _ in range(500)])
    assert len({it for pairs in made for pair in pairs for it in pair}) == THREADS * 1000


def test_one_body_wins_and_is_seen_whole(ctx):
    structs = [ctx.identified(f"s{number}") for number in range(3000)]

    def race(number):
        wins = 0
        for struct in structs:
            key = struct.get_as_key()
            assert key.is_packed == (len(key.body) % 2 == 1)
            if body := struct.body:
                assert struct.is_packed == (len(body) % 2 == 1)
            wins += struct.mutate([ctx.i8] * (number + 1), number % 2 == 0)
        return wins

    assert sum(together(race)) == len(structs)


@pytest.mark.parametrize("name", ["new", "declared"])
def test_a_change_waits_for_an_open_transaction(ctx, name):
    ctx.identified("declared")
    outcome = []

    def intrude():
        struct = ctx.identified(name)
        outcome.append((struct.mutate([ctx.i16]), struct))

    intruder = threading.Thread(target=intrude)

    def plan(transaction):
        struct = transaction.identified(name)
        transaction.set_body(struct, [ctx.i8], False)
        intruder.start()
        intruder.join(0.05)
        assert "new" not in ctx.structs and not outcome
        return struct

    struct = transact(ctx, plan)
    intruder.join()
    assert outcome == [(False, struct)] and struct.body == (ctx.i8,)


def test_reads_links_and_iteration_mixed(ctx, x86):
    def work(number):
        for step in range(60):
            pair = (
                f"%a{step} = type {{ %b{step}* }}\n%b{step} = type {{ %a{step}*, i{step + 1} }}\n"
            )
            choice = (number + step) % 6
            if choice == 0:
                llvm.parse_module(ctx, pair)
            elif choice == 1:
                assert not ts.link(ctx, read(pair)).renamed
            elif choice == 2:
                with contextlib.suppress(ts.ParseError):
                    llvm.parse_module(ctx, "%lost = type { [2 x %lost*] }\n" + pair + "oops")
            elif choice == 3:
                mlir.parse_type(ctx, f'!llvm.struct<"m{step}", (i8, struct<"n", (i8)>)>')
                ctx.define(f"d{number}.{step}", [ctx.literal([ctx.integer(200 + step)])])
            elif choice == 4:
                for name, struct in ctx.structs.items():
                    assert name != "lost" and x86.alloc_size(struct) > 0
            else:
                copy = archive.loads(archive.dumps(ctx))
                assert (f"a{step}" in copy.structs) == (f"b{step}" in copy.structs)
                assert ts.verify(ctx) == []

    together(work)
    assert ts.verify(ctx) == []
    assert ctx.stats()["array"] == 0
    assert all(f"b{step}" in ctx.structs for step in range(60))


def test_contexts_can_be_linked_into_each_other_at_once():
    pair = [read("%a = type { i8 }"), read("%b = type { i8 }")]
    together(lambda number: [ts.link(pair[number % 2], pair[1 - number % 2]) for _ in range(50)])
    assert list(pair[0].structs) == list(pair[1].structs) == ["a", "b"]
