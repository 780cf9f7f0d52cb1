from types import SimpleNamespace

import numpy as np
import pytest
from word2vec_twin import draw

from skw2v._runtime.seeds import stream_key
from skw2v._runtime.threads import ThreadPool
from skw2v.word2vec import _rounds


class Stream:
    def __init__(self, ids):
        self.ids, self.n_ids, self.n_empty_documents = ids, len(ids), 0

    def chunks(self, size):
        return np.split(self.ids, range(size, self.n_ids, size))


@pytest.mark.parametrize(("chunk", "size", "reach"), [(5000, 5000, 3), (97, 20, 3), (7, 1, 30)])
def test_rounds_cover_the_subsampled_stream_once_with_whole_windows(
    monkeypatch, chunk, size, reach
):
    monkeypatch.setattr(_rounds, "CHUNK", chunk)
    monkeypatch.setattr(_rounds, "IDS_PER_TASK", 16)
    ids = np.random.default_rng(0).integers(-1, 4, 1000, dtype=np.int32)
    rows, probabilities = np.int32([2, -1, 0, 1]), np.array([0.25, 1, 0.5])
    key = stream_key(7, 0, _rounds.SUBSAMPLING)
    kept = [
        -1 if token < 0 else rows[token]
        for i, token in enumerate(ids)
        if token < 0 or (rows[token] >= 0 and draw(key, i) / 2**64 < probabilities[rows[token]])
    ]
    params = SimpleNamespace(is_unordered=False)
    plan = SimpleNamespace(params=params, input_rows=np.arange(3), round_size=size, reach=reach)
    with ThreadPool(2) as threads:
        found = list(_rounds.Rounds(Stream(ids), rows, probabilities, plan, threads).of_epoch(7, 0))
    done, progress = 0, 0
    for this in found:
        assert this.position + this.start == done
        assert 0 < this.stop - this.start <= size
        stop = this.position + this.stop
        assert this.tokens.tolist() == kept[max(0, done - reach) : stop + reach]
        assert progress <= this.begins < this.ends <= 1
        done, progress = stop, this.ends
    assert (done, progress) == (len(kept), 1)
