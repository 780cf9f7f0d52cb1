import numpy as np
import pytest

from skw2v._runtime.memory import aligned_zeros, round_up
from skw2v._runtime.memory_limit import memory_limit


@pytest.mark.parametrize("shape", [1, 17, (3, 5), (2, 3, 1000)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_aligned_zeros_start_on_a_cache_line(shape, dtype):
    array = aligned_zeros(shape, dtype)
    np.testing.assert_array_equal(array, np.zeros(shape, dtype), strict=True)
    assert array.ctypes.data % 64 == 0
    assert array.flags.carray


def test_round_up():
    assert [round_up(n, 8) for n in (0, 1, 8, 9)] == [0, 8, 8, 16]


def test_the_machines_memory_is_known():
    assert 2**28 < memory_limit() < 2**46
