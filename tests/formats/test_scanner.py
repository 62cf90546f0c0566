import itertools
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from typestore import debuginfo
from typestore.formats import llvm, mlir
from typestore.formats.llvm import lexer as llvm_lexer
from typestore.formats.mlir import lexer as mlir_lexer

LEXERS = pytest.mark.parametrize("lexer", [llvm_lexer, mlir_lexer], ids=["llvm", "mlir"])
# One character of each kind that a state tells apart.
KINDS = 'aix07_-$.\\%!#"\n ,;/\0\x7f\xe9\u0663\U0001f600'


def tokens(lexer, text, uses_table):
    usual, lexer.LEXICON.uses_table = lexer.LEXICON.uses_table, uses_table
    try:
        scanner, found = lexer.scan(text), []
        while not found or found[-1][0]:
            found.append((scanner.token, scanner.start, scanner.end, scanner.peek()))
            scanner.advance()
        return found
    finally:
        lexer.LEXICON.uses_table = usual


@LEXERS
@pytest.mark.no_cover
def test_each_state_agrees_with_the_pattern_on_each_character(lexer):
    prefixes = ["", *KINDS, *map("".join, itertools.product('i%!"0', 'a7"'))]
    characters = [*map(chr, range(129)), *KINDS]
    for parts in itertools.product(prefixes, characters, ["", 'a7"']):
        text = "".join(parts)
        assert tokens(lexer, text, True) == tokens(lexer, text, False), text


@LEXERS
@given(text=st.text(KINDS + "*()\r\t\v", max_size=30))
def test_the_table_finds_the_same_tokens_as_the_pattern(lexer, text):
    assert tokens(lexer, text, True) == tokens(lexer, text, False)


@LEXERS
@pytest.mark.no_cover
def test_a_token_may_cross_the_end_of_the_encoded_part(lexer):
    sample = 'i32,!a.b  "\xe9 \udcff" 0x1 12 %name \u0663 last'
    for padding in range(4096 - len(sample) - 2, 4096 + 2):
        for text in (" " * padding + sample, "a" * padding + sample + " " * 5000):
            assert tokens(lexer, text, True) == tokens(lexer, text, False), padding


@LEXERS
def test_a_token_is_never_taken_for_a_recent_one(lexer):
    words = [
        f"{'a' * before}{it}{'z' * after}"
        for before in range(12)
        for after in range(12)
        for it in "bc"
    ]
    text = " ".join([*words, '"?"', '"\xe9"', '"\xfc"', *map(str, range(3000))] * 2)
    assert tokens(lexer, text, True) == tokens(lexer, text, False)


@pytest.mark.parametrize(
    ("read", "start", "repeated"),
    [
        (llvm.parse_module, "%a = type { i8 }", "@g = external global i8 "),
        (llvm.parse_module, "%a = type { i8 }", "!0 = !{} "),
        (llvm.parse_type, "{", "i8, "),
        (mlir.parse_type, '!llvm.struct<"a", (', "i8, "),
        (debuginfo.parse_llvm, "!0 = !{", "!0, "),
    ],
)
def test_a_long_read_can_be_interrupted(read, start, repeated):
    ctx, text, ticks = ts.Context(), start + repeated * 2_000_000, itertools.count()

    def interrupt(*_):
        # Ticks that arrive while handlers cannot run count as one.
        if next(ticks) == 4:
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGPROF, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
            read(ctx, text)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)
    assert not ctx.structs
