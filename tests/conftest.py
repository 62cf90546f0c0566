import os

import pytest
from hypothesis import HealthCheck, settings

import typestore as ts

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=3000, derandomize=False, print_blob=True, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

pytest.register_assert_rewrite("tests.support")


def pytest_report_header():
    return f"typestore: {'compiled' if ts.COMPILED else 'pure Python'}"


@pytest.fixture
def ctx():
    return ts.Context()


@pytest.fixture
def x86():
    return ts.DataLayout.for_target("x86_64-unknown-linux-gnu")
