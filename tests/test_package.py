import os
import subprocess
import sys

import pytest

import typestore as ts
from tests.interface import listing
from tests.support import SAMPLES
from typestore import stamp


def test_the_build_is_the_one_that_was_asked_for():
    expected = {"compiled": True, "pure": False}.get(os.environ.get("TYPESTORE_BUILD"), ts.COMPILED)
    assert ts.COMPILED is expected is (type(ts.Context.literal).__name__ != "function")


def test_nothing_is_public_by_accident_and_nothing_public_is_lost():
    """A line may be added to the sample, or gain an optional argument. None may go."""
    assert list(listing()) == (SAMPLES / "interface.txt").read_text().splitlines()


def test_importing_loads_only_the_core():
    script = "import sys; old = set(sys.modules); import typestore; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "typestore.types.context" in loaded
    assert not {"rich", "xxhash", "sortedcontainers", "typestore.graph"} & set(loaded)
    assert not hasattr(ts, "nothing")


def test_an_edited_source_is_noticed(tmp_path):
    for name in ("hot.py", "hot.pxd"):
        (tmp_path / name).write_text("before")
    (tmp_path / stamp.NAME).write_text(stamp.describe(tmp_path, ["hot.pxd"]))
    stamp.refuse_stale_build(tmp_path)
    (tmp_path / "hot.py").write_text("after")
    with pytest.raises(ImportError, match=r"hot\.py has changed since it was compiled"):
        stamp.refuse_stale_build(tmp_path)
