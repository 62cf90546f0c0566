import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import typestore as ts
from typestore import strategies


@pytest.mark.parametrize("strategy", [strategies.types, strategies.structs])
@given(data=st.data(), sized=st.booleans())
def test_sized_is_honoured(strategy, data, sized):
    ctx = ts.Context()
    t = data.draw(strategy(ctx, sized=sized))
    assert t.context is ctx and t.is_sized is sized
    assert not (sized and t.is_scalable)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda t: any(t in ts.walk(child) for child in t.children),
        lambda t: t.is_scalable,
        lambda t: isinstance(t, ts.StructType) and t.state is ts.StructState.OPAQUE,
        lambda t: isinstance(t, ts.StructType) and any(field.name for field in t.fields),
    ],
)
def test_the_hard_cases_come_up(wanted):
    assert wanted(
        find(strategies.types(), wanted, settings=settings(max_examples=2000, phases=["generate"]))
    )
