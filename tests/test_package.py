import gc
import os
import subprocess
import sys

import pytest

import typestore as ts
from typestore import c, data, stamp
from typestore.kinds.kind_class import KindClass
from typestore.layout.measurer import measure


def test_the_build_is_the_one_that_was_asked_for():
    expected = {"compiled": True, "pure": False}.get(os.environ.get("TYPESTORE_BUILD"), ts.COMPILED)
    assert ts.COMPILED is expected is (type(ts.Context.literal).__name__ != "function")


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


@pytest.mark.parametrize("package", [c, data])
def test_each_kind_of_ours_is_found_by_its_name_with_no_import(package):
    script = (
        "import sys; from typestore.engine import registry; "
        "print(*[it for it in sys.argv[1:] if registry.is_defined(it)], "
        "registry.class_of(sys.argv[1]).__name__)"
    )
    kinds = {it._kind: it for it in vars(package).values() if isinstance(it, KindClass)}
    printed = subprocess.check_output([sys.executable, "-c", script, *kinds], text=True).split()
    assert len(kinds) > 4 and printed == [*kinds, next(iter(kinds.values())).__name__]


def test_reading_debug_types_and_sizes_loads_neither_c_nor_values():
    script = (
        "import sys; from typestore import DataLayout, debuginfo; print(*sys.modules); "
        "from typestore.debuginfo import *; assert describe is debuginfo.describe"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "typestore.debuginfo.nodes" in loaded
    assert not {"typestore.c", "typestore.values"} & set(loaded)


PAUSED_IMPORT = """
import sys, threading
from typestore.engine.registry import class_of
paused, asked = threading.Event(), threading.Event()

def pause(frame, event, _):
    if event == "call" and frame.f_code.co_name == "Record":
        paused.set(), asked.wait(0.3)

threading.Thread(target=lambda: (sys.setprofile(pause), class_of("c.scalar"))).start()
assert paused.wait(30)
assert hasattr(sys.modules[class_of("c.function").__module__], "FUNCTIONS")
asked.set()
"""


def test_a_kind_is_not_given_out_while_another_thread_imports_its_module():
    assert subprocess.run([sys.executable, "-c", PAUSED_IMPORT]).returncode == 0


def test_the_collector_does_not_visit_compiled_measures(ctx, x86):
    found = measure(data.Struct(ctx, [("flag", ctx.i1)]), x86)
    assert gc.is_tracked(found) is gc.is_tracked(found.niche) is not ts.COMPILED
