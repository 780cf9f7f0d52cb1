import os
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from skw2v._runtime.core_share import count_cores
from skw2v._runtime.dispatch import INSTRUCTION_SETS, use_instruction_set
from skw2v._runtime.threads import ThreadPool
from skw2v._utils import cache_stores

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

STORE_BYTES = cache_stores.MAX_BYTES

# Many tests start Python, which would compile every import again each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_xdist_auto_num_workers():
    """xdist would count the cores of a container's host. Each worker collects every test."""
    return min(count_cores(), 8)


def pytest_xdist_setupnodes(specs):
    """Divide the cores among the workers, for BLAS, OpenMP and `n_jobs=None` alike."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, count_cores() // len(specs))))


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="run only so many cases of each parametrised test")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Apply --cases. Where each case tries another part of a dependency, all of them stay."""
    n_cases = config.getoption("cases")
    if not n_cases:
        return
    cases = defaultdict(list)
    for item in items:
        in_full = item.path.name == "test_docs.py" or item.path.parent.name == "compatibility"
        if not in_full and "check" not in item.fixturenames:  # As in parametrize_with_checks.
            cases[item.path, item.originalname].append(item)
    dropped = set()
    for group in cases.values():
        kept = np.linspace(0, len(group) - 1, n_cases, dtype=int)
        dropped |= set(group) - {group[index] for index in kept}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def pytest_runtest_setup(item):
    if os.environ.get("SKW2V_SANITIZED") and item.get_closest_marker("unsanitized"):
        pytest.skip("not under the sanitizers")
    # A test that compares two clones' fits could not fail if the second took the first's result.
    shares = item.get_closest_marker("sharing") or "check" in item.fixturenames
    cache_stores.MAX_BYTES = STORE_BYTES if shares else 0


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
    """gensim's models. Where the test group installs gensim, its absence is an error."""
    if sys.version_info >= (3, 14):
        return pytest.importorskip("gensim.models", reason="gensim has no wheel for this Python")
    return import_module("gensim.models")


@pytest.fixture(scope="session")
def fasttext():
    """fastText itself. Where the test group installs it, its absence is an error."""
    if sys.version_info >= ((3, 12) if sys.platform == "darwin" else (3, 13)):
        return pytest.importorskip("fasttext", reason="fastText has no wheel for this Python")
    return import_module("fasttext")
