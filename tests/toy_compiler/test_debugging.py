import re

from tests.support import run
from toy.driver import compile_file

SOURCE = """\
enum Option<T> { None, Some(value: T) }
global best: Option<u32> = Option::Some(4000000000);
fn inspect(size: usize, none: Option<&int>) {
    let flag = Option<bool>::Some(true);
    let n: u16 = 65535;
    print(n);
    let n = -1;
    match (best) { None => {} Some(score) =>
        fn() {
            print(score);
        }();
    }
}
fn main() { inspect(18446744073709551615, Option::None); }
"""


def test_gdb_shows_the_variables_that_are_in_scope(tmp_path):
    (tmp_path / "main.toy").write_text(SOURCE)
    text = compile_file(tmp_path / "main.toy", debug=True)
    run("clang-22", "-w", "-xir", "-", "-o", tmp_path / "a", input=text)
    commands = [
        "break inspect",
        "break main.toy:6",
        "break main.toy:10",
        "run",
        "p size",
        "p none",
        "c",
        "p n",
    ]
    commands += ["p flag", "p best", "c", "p score", "up", "p n", "p score"]
    options = [f"-ex={it}" for it in commands]
    printed = run("gdb", "-nx", "-batch", *options, tmp_path / "a", warns=True).decode()
    # Before a variant, gdb prints the tag.
    assert re.findall(r"^\$\d+ = (?:\{\d+[^,]*, )?(.*)", printed, re.MULTILINE) == [
        "18446744073709551615",
        "None = {<No data fields>}}",
        "65535",
        "Some = {value = true}}",
        "Some = {value = 4000000000}}",
        "4000000000",
        "-1",
        "4000000000",
    ]


def test_a_long_chain_of_scopes(tmp_path):
    (tmp_path / "main.toy").write_text(f"fn main() {{ let n = 0; {'let n = n + 1;' * 1200} }}")
    assert compile_file(tmp_path / "main.toy", debug=True).count("!DILexicalBlock") == 1201
