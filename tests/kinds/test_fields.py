"""How a user's type holds its fields and is found by them. CI runs this on both builds."""

import abc
import gc
import importlib.util
import subprocess
import sys
import sysconfig
import tracemalloc
import weakref
from unittest import mock

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Slice, Tensor
from tests.support import DEEP, ROOT, missing
from typestore.formats import archive
from typestore.kinds import Identified, Parametric


def kind_with(count, base=Parametric):
    annotations = {f"f{at}": object for at in range(count)}
    namespace = {"__module__": __name__, "__annotations__": annotations}
    return type(base)(f"Of{count}", (base,), namespace, kind=f"test.of{count}")


@pytest.mark.parametrize("base", [Parametric, Identified])
@pytest.mark.parametrize("count", [0, 1, 5, 6, 7, 40])
def test_each_field_is_part_of_the_key_and_cannot_be_changed(ctx, count, base):
    kind, values = kind_with(count, base), [ctx.integer(1 + at) for at in range(count)]
    made = kind(ctx, *values)
    assert made is kind(ctx, **{f"f{at}": it for at, it in enumerate(values)})
    assert made.children == tuple(values)
    for at in range(count):
        assert kind(ctx, *values[:at], at, *values[at + 1 :]) is not made
        for change in (setattr, object.__setattr__, lambda it, name, _: delattr(it, name)):
            with pytest.raises(AttributeError, match=r"^readonly attribute$"):
                change(made, f"f{at}", 0)
        assert getattr(made, f"f{at}") is values[at]
    with pytest.raises(AttributeError):
        made.other = 0
    assert archive.loads(archive.dumps(ctx)).stats()[f"test.of{count}"] == 1 + count


def test_a_kind_may_inherit_from_two_kinds_and_have_slots(ctx):
    class Both(Slice, Box, kind="test.both"):
        __slots__ = ("note",)

    class More(Both, kind="test.more"):
        signed: bool = True

    made = More(ctx, ctx.i8, 3)
    made.note = "kept"
    assert (made.element, made.bound, made.signed, made.note) == (ctx.i8, 3, True, "kept")
    assert made is not Both(ctx, ctx.i8, 3) and isinstance(made, Box)


def test_a_field_reads_the_same_through_every_base(ctx):
    class Sized(Parametric, kind="test.sized"):
        bits: int

    class Signed(Parametric):
        signed: bool

    class Both(Sized, Signed, kind="test.sized_and_signed"):
        def through_super(self):
            return super().bits, super().signed

    made = Both(ctx, bits=8, signed=True)
    assert made.through_super() == (made.bits, made.signed) == (8, True)
    assert Sized.bits.__get__(made) == Sized(ctx, 8).bits == 8


@pytest.mark.parametrize("hider", [property(lambda self: 1), lambda self: 1])
def test_nothing_may_hide_a_field(hider):
    mixin = type("Mixin", (), {"__slots__": (), "bound": hider})
    for bases, namespace in [((Slice,), {"bound": hider}), ((mixin, Slice), {})]:
        with pytest.raises(TypeError, match="bound would hide the field 'bound' of Hiding"):
            type(Slice)("Hiding", bases, namespace)
    assert type(Slice)("Shown", (Slice, mixin), {}).__match_args__ == Slice.__match_args__


@pytest.mark.parametrize("order", [1, -1])
def test_abstract_base_classes(ctx, order):
    class Meta(*[type(Parametric), abc.ABCMeta][::order]):
        pass

    class Counted(abc.ABC):
        __slots__ = ()

        @property
        @abc.abstractmethod
        def element(self): ...

        @abc.abstractmethod
        def count(self): ...

    class Abstract(Counted, Box, metaclass=Meta, kind="test.abstract"):
        pass

    class Concrete(Abstract, kind="test.concrete"):
        def count(self):
            return 1

    made = Concrete(ctx, ctx.i8)
    assert made is Concrete(ctx, element=ctx.i8) and made.element is ctx.i8
    assert isinstance(made, Counted) and not isinstance(0, Abstract)
    assert isinstance(0, Abstract.register(int) and Abstract)
    with pytest.raises(TypeError, match="abstract"):
        Abstract(ctx, ctx.i8)


def test_isinstance_and_metaclasses_keep_python_s_rules(ctx):
    class Generous(type):
        def __instancecheck__(cls, instance):
            return instance is ctx.i8

    class Meta(type(Parametric), Generous):
        def __call__(cls, width):
            return super().__call__(ctx, width)

    class Number(Parametric, metaclass=Meta, kind="test.number"):
        width: int

    assert isinstance(ctx.i8, Number) and not isinstance(ctx.f32, Number)
    assert Number(8) is Number(8)
    assert isinstance(mock.Mock(spec=Box), Box) and not isinstance(3, Box)
    assert isinstance(Box(ctx, ctx.i8), Parametric) and not isinstance(Box(ctx, ctx.i8), Slice)
    assert Box.__instancecheck__(Box(ctx, ctx.i8)) and not isinstance(Alias(ctx, "a"), Parametric)


def test_a_verify_that_is_added_later_is_called(ctx):
    Box(ctx, ctx.i8)
    with mock.patch.object(Box, "verify", lambda _: 1 / 0), pytest.raises(ZeroDivisionError):
        Box(ctx, ctx.i16)
    assert ctx.types(Box) == [Box(ctx, ctx.i8)]


def test_a_list_is_copied(ctx):
    shape = [1, [2]]
    made = Tensor(ctx, ctx.i8, (shape,))
    shape[1].append(3)
    assert made.shape == ((1, (2,)),) and Tensor(ctx, ctx.i8, (shape,)) is not made


def test_a_huge_key_is_refused_without_being_built(ctx):
    Tensor(ctx, ctx.i8, [[[0]]])
    tracemalloc.start()
    try:
        with pytest.raises(ts.LimitError):
            Tensor(ctx, ctx.i8, [[[0] * 1000] * 1000] * 1000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize(
    "key",
    [
        lambda k: k * (2**61 - 1),
        lambda k: (-k * (2**61 - 1),),
        lambda k: k << 64,
        lambda k: k << 40,
        lambda k: tuple(-1 - (k >> at & 1) for at in range(10)),
    ],
)
def test_keys_that_python_hashes_alike_are_spread(ctx, key):
    hashes = {hash(Tensor(ctx, ctx.i8, key(k)).__table_key__()) for k in range(1000)}
    assert len(hashes) > 990


@pytest.mark.no_cover
def test_a_context_its_class_and_a_deep_chain_are_freed():
    class Base(Parametric):
        pass

    ctx = ts.Context()
    last = ctx.i8
    for _ in range(DEEP // 2):
        last = Box(ctx, last)
    assert not isinstance(last, Base)
    references = [weakref.ref(it) for it in (ctx, last, Base)]
    if sys.version_info < (3, 14) and sysconfig.get_config_var("Py_GIL_DISABLED"):
        references.pop()  # There, classes are immortal once a thread has been started.
    del ctx, last, Base
    gc.collect()
    assert [it() for it in references] == [None] * len(references)


def test_cloudpickle_can_send_a_class_to_another_process():
    if not importlib.util.find_spec("cloudpickle"):
        missing("cloudpickle")
    send = (
        "import sys, cloudpickle; from typestore.kinds import Parametric\n"
        "class Wide(Parametric, kind='test.wide'):\n"
        "    a: int; b: int; c: int; d: int; e: int; f: int; g: int = 7\n"
        "isinstance(0, Wide); sys.stdout.buffer.write(cloudpickle.dumps(Wide))"
    )
    use = (
        "import sys, pickle, typestore; kind = pickle.load(sys.stdin.buffer)\n"
        "made = kind(typestore.Context(), *range(6)); print(made, made.b, made.g)"
    )
    data = subprocess.check_output([sys.executable, "-c", send], cwd=ROOT)
    printed = subprocess.check_output([sys.executable, "-c", use], input=data, cwd=ROOT)
    assert printed.strip() == b"test.wide<0, 1, 2, 3, 4, 5, 7> 1 7"
