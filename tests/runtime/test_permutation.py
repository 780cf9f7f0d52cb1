import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skw2v._runtime.permutation import permute_rows

ORDERS = {
    "empty": np.arange(0),
    "identity": np.arange(5),
    "swaps": np.arange(9)[::-1],
    "one cycle": np.roll(np.arange(7), 1),
    "random": np.random.default_rng(0).permutation(500),
}


@pytest.mark.parametrize("name", ORDERS)
@pytest.mark.parametrize("n_columns", [1, 19])
def test_rows_move_as_numpy_indexes_them(name, n_columns):
    order = ORDERS[name].astype(np.int64)
    rows = np.random.default_rng(1).random((len(order), n_columns), np.float32)
    expected = rows[order]
    permute_rows(rows, order)
    assert_array_equal(rows, expected)
