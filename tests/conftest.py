import os
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from skw2v._runtime.dispatch import INSTRUCTION_SETS, use_instruction_set
from skw2v._runtime.threads import ThreadPool

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if os.environ.get("SKW2V_SANITIZED") and item.get_closest_marker("unsanitized"):
        pytest.skip("not under the sanitizers")


@pytest.fixture(params=INSTRUCTION_SETS)
def instruction_set(request):
    """Run the test once on each build of the kernels."""
    with use_instruction_set(request.param):
        yield request.param


@pytest.fixture
def threads():
    with ThreadPool(1) as threads:
        yield threads


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public data sets."""
    if not os.environ.get("SKW2V_DATA"):
        pytest.skip("SKW2V_DATA does not name the folder of public data sets")
    return Path(os.environ["SKW2V_DATA"])


@pytest.fixture(scope="session")
def gensim():
    """gensim's models. Where the dev group installs gensim, its absence is an error."""
    if sys.version_info >= (3, 14):
        return pytest.importorskip("gensim.models", reason="gensim has no wheel for this Python")
    return import_module("gensim.models")


@pytest.fixture(scope="session")
def fasttext():
    """fastText itself. Where the dev group installs it, its absence is an error."""
    if sys.version_info >= ((3, 12) if sys.platform == "darwin" else (3, 13)):
        return pytest.importorskip("fasttext", reason="fastText has no wheel for this Python")
    return import_module("fasttext")
