import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
