import pytest

from tests.support import require_libclang


@pytest.fixture(autouse=True)
def with_libclang():
    require_libclang()
