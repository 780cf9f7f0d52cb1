import numpy as np

from skw2v._runtime.seeds import draw_seed, stream_key


def test_an_integer_repeats_and_a_generator_goes_on():
    state = np.random.RandomState(3)
    assert draw_seed(3) == draw_seed(np.int8(3)) == draw_seed(state) != draw_seed(state)


def test_each_seed_and_path_has_its_own_key():
    paths = [(), (0,), (1,), (0, 0), (0, 1), (1, 0)]
    keys = [stream_key(seed, *path) for seed in (0, 1, 2**63 - 1) for path in paths]
    assert len(set(keys)) == len(keys)
    assert stream_key(0, 0) == keys[1]
