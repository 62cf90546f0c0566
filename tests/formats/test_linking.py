import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import typestore as ts
from tests.support import missing
from typestore.formats import archive, loading


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{number}.ll" for number in range(6)]
    for number, path in enumerate(paths):
        path.write_text(f"%shared = type {{ %own* }}\n%own = type {{ i{number % 3 + 1} }}")
    return [*paths, b'!t = !llvm.struct<"from MLIR", ()>']


def test_any_executor_gives_the_same_result(files):
    renamed = []
    alone = ts.link_files(
        files, on_linked=lambda at, result: renamed.append((at, len(result.renamed)))
    )
    assert len(alone.structs) == 7 and renamed == list(enumerate([0, 2, 2, 0, 2, 2, 0]))
    for executor in (
        ThreadPoolExecutor(3),
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
    ):
        with executor:
            assert archive.dumps(ts.link_files(files, executor=executor)) == archive.dumps(alone)


def test_on_a_local_dask_cluster(files):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            from distributed import Client
        except ImportError:
            missing("Dask")
        with Client(n_workers=2, host="127.0.0.1", dashboard_address=None) as client:
            linked = ts.link_files(files, executor=client.get_executor())
    assert archive.dumps(linked) == archive.dumps(ts.link_files(files))


def test_an_error_names_its_file(files):
    with pytest.raises(ts.LinkError) as caught:
        ts.link_files(files, on_conflict="error")
    assert caught.value.__notes__ == [f"while linking {files[1]}"]
    with pytest.raises(TypeError, match="not one path"):
        ts.link_files(files[0])


@pytest.mark.parametrize(
    ("text", "format"),
    [
        *(
            (it, "llvm")
            for it in ("", "; x", "%a = type {}", "!0 = !{}", "!a = !{}", 'module asm ""')
        ),
        *(
            (it, "llvm")
            for it in ("!0 = distinct !{}", '!0 = !DIFile(filename: "")', "%a.b = type {}")
        ),
        *(
            (it, "mlir")
            for it in ("// x", "// x\nmodule {}", "#a = 1", "!a = i8", "llvm.func @f()")
        ),
        *((it, "mlir") for it in ('"a.b"() : () -> ()', "\n%0 = llvm.mlir.zero : !llvm.ptr")),
    ],
)
def test_the_content_decides_the_format(text, format):
    assert loading.load(text.encode("utf-8-sig")).format == format
