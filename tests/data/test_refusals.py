"""Every output refuses a type that it cannot lower, in words that are true."""

import pytest

import typestore as ts
from typestore import data, debuginfo
from typestore.formats import llvm
from typestore.interop.ctypes import to_ctypes
from typestore.kinds import Parametric

LAYOUT = ts.DataLayout.for_target("x86_64-linux-gnu")


@pytest.mark.parametrize(
    "use",
    [
        LAYOUT.alloc_size,
        to_ctypes,
        lambda t: t.is_sized,
        lambda t: debuginfo.describe(t, LAYOUT),
        lambda t: llvm.format_type(t, layout=LAYOUT),
    ],
)
def test_a_type_kept_from_a_failed_transaction_is_refused(use):
    ctx = ts.Context()
    fields = [("a", ctx.i8)]
    with pytest.raises(KeyboardInterrupt), ctx.transaction():
        kept = data.Struct(ctx, fields)
        use(kept)
        raise KeyboardInterrupt
    with pytest.raises(ts.InvalidTypeError, match=r"transaction that made <Struct .* failed"):
        use(kept)
    assert use(data.Struct(ctx, fields))


def test_a_scalable_field_gets_no_advice_to_pass_vscale():
    ctx = ts.Context()
    t = data.Union(ctx, [("lanes", ctx.vector(ctx.i32, 4, scalable=True))])
    with pytest.raises(ts.UnsizedTypeError, match=r"known only at run time, so there is no layout"):
        LAYOUT.alloc_size(t, vscale=2)


class Growing(Parametric, kind="test.refusals.growing"):
    """Holds itself with a larger argument, `left` more times."""

    item: ts.Type
    left: int

    def lower(self):
        ctx, item = self.context, self.item
        for _ in range(10):
            item = ctx.array(item, 1)
        fields = [("next", Growing(ctx, item, self.left - 1))] if self.left else []
        return data.Enum(ctx, [("only", fields)])


def test_a_generic_whose_argument_grows_is_refused_by_its_nesting():
    ctx = ts.Context()
    with pytest.raises(ts.LimitError, match=r"does not end: it has gone through 1,00\d types"):
        LAYOUT.alloc_size(Growing(ctx, ctx.i8, -1))
    assert LAYOUT.alloc_size(Growing(ctx, ctx.i8, 990)) == 0
