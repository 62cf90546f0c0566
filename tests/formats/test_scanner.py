import pytest
from hypothesis import given
from hypothesis import strategies as st

from typestore.formats.llvm import lexer as llvm_lexer
from typestore.formats.mlir import lexer as mlir_lexer

OTHER_PIECES = [" ", "  ", "\n", "a", "0", '"', ";", "//", "."]


@pytest.mark.parametrize("lexer", [llvm_lexer, mlir_lexer], ids=["llvm", "mlir"])
@given(data=st.data())
def test_the_quick_way_finds_the_same_tokens_as_the_pattern(lexer, data):
    text = "".join(data.draw(st.lists(st.sampled_from([*sorted(lexer._COMMON), *OTHER_PIECES]))))
    scanner = lexer.scan(text)
    for match in lexer._TOKEN.finditer(text):
        assert (scanner.token, scanner.start) == (match[1], match.start(1))
        scanner.advance()
