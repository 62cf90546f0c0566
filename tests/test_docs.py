"""Runs the examples in the docs and in docstrings."""

import ast
import doctest
import importlib
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import typestore as ts
from tests.interface import exported, listing
from tests.support import ROOT, command_line, missing, require_libclang, require_vulkan, tool

GUIDE = sorted((ROOT / "docs/guide").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def with_blocks(language):
    pages = [page for page in PAGES if blocks(page, language) and page not in GUIDE]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def check_session(text, name, names):
    session = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert attempted and not failed


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(autouse=True)
def with_the_toys_tools(request):
    if request.node.name.endswith("[toy.md]"):
        require_libclang("stdlib.h")
        command_line("clang-22")
        tool("gdb")


@with_blocks("pycon")
def test_sessions(page):
    text = "\n".join(blocks(page, "pycon"))
    if "parse_header" in text:
        require_libclang(*re.findall(r"#include <(.*?)>", text))
    if '"gdb"' in text:
        tool("gdb")
    check_session(text, page.name, {"__name__": "example"})


@pytest.mark.parametrize("page", GUIDE, ids=lambda page: page.name)
def test_the_guide(page, monkeypatch):
    """Its Python code makes up one file, of which a page's sessions use the part so far."""
    so_far = GUIDE[: GUIDE.index(page) + 1]
    for name, language in (("mini.py", "python"), ("main.mini", "mini")):
        Path(name).write_text("\n".join(it for page in so_far for it in blocks(page, language)))
    text = "\n".join(blocks(page, "pycon"))
    if '"gdb"' in text:
        require_libclang("stdlib.h")
        tool("gdb"), tool("cc")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "mini", raising=False)
    check_session(text, page.name, {"__name__": "example"})


def test_the_guide_is_short():
    assert len(GUIDE) <= 5 and sum(len(it.read_text("utf-8").split()) for it in GUIDE) <= 8000


def examples_in_docstrings():
    """From the source, since `doctest` does not look into compiled modules."""
    for path in sorted((ROOT / "typestore").rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if is_documented and ">>>" in (text := ast.get_docstring(node) or ""):
                yield pytest.param(module, text, id=f"{module}.{getattr(node, 'name', '')}")


@pytest.mark.parametrize(("module", "text"), list(examples_in_docstrings()))
def test_docstrings(module, text):
    names = {**dict(inspect.getmembers(ts)), **vars(importlib.import_module(module))}
    check_session(text, module, {**names, "__name__": "example"})


@with_blocks("python")
def test_scripts(page):
    for script in blocks(page, "python"):
        if "import numba" in script and not importlib.util.find_spec("numba"):
            missing("numba")
        if "import wgpu" in script:
            require_vulkan()
        Path("script.py").write_text(script)
        subprocess.check_call([sys.executable, "script.py"])


@with_blocks("console")
def test_commands(page):
    if re.search(r"^\$ typestore .*\.h\b", "".join(blocks(page, "console")), re.MULTILINE):
        require_libclang()
    for example in ("\n" + "".join(blocks(page, "console"))).split("\n$ ")[1:]:
        command, *expected = example.splitlines()
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert (done.stdout.splitlines(), done.stderr) == (expected, "")
    if page.name == "README.md":
        assert Path("layout.svg").read_bytes() == (ROOT / "docs/layout.svg").read_bytes()


@with_blocks("toy")
def test_toy_programs(page, tmp_path):
    for program in blocks(page, "toy"):
        (tmp_path / "main.toy").write_text(program)
        command = [sys.executable, "-m", "toy", "run", tmp_path / "main.toy"]
        printed = subprocess.check_output(command, cwd="examples", text=True)
        assert printed.splitlines() == re.findall("^// (.*)", program, re.MULTILINE)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall("^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", page.read_text("utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.is_file(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}"


def test_the_readme_lists_each_page_once():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert sorted(ROOT / it for it in listed) == PAGES[1:]


def test_pages_that_the_source_names_exist():
    folders = ["typestore", "examples", "benchmarks", "tests"]
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    named = {it for path in sources for it in re.findall(rb"docs/[\w-]+\.md", path.read_bytes())}
    assert named
    assert [it for it in named if not (ROOT / it.decode()).is_file()] == []


def test_each_public_name_is_documented():
    words = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in PAGES)))
    assert {re.findall(r"\w+", line.partition("(")[0])[-1] for line in listing()} - words == set()
    assert all(it.__doc__ for _, it in exported())
