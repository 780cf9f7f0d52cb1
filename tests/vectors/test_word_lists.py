"""Lists of allowed and excluded words in the queries."""

import numpy as np
import pytest

from skw2v import WordVectors

WORDS = [*range(20), *map(str, range(20))]
VECTORS = WordVectors(WORDS, np.random.default_rng(0).normal(size=(40, 6)))
QUERIES = {
    "most_similar": lambda **k: VECTORS.most_similar([3, "4"], [5], **k),
    "cosmul": lambda **k: VECTORS.most_similar_cosmul([3, "4"], [5], **k),
    "batch": lambda **k: VECTORS.most_similar_batch([7, [3, "4"]], **k)[1],
    "word": lambda **k: VECTORS.similar_by_word(3, **k),
    "key": lambda **k: VECTORS.similar_by_key(3, **k),
    "vector": lambda **k: VECTORS.similar_by_vector(VECTORS[3], **k),
}


@pytest.mark.parametrize("name", QUERIES)
@pytest.mark.parametrize("allowed", [None, 25, [], ["9", 3, 8, 8, "unknown", 1, 12, "0", 2]])
@pytest.mark.parametrize("exclude", [None, {8, "unknown", 2, 11}, WORDS[5:], WORDS])
def test_a_query_gives_the_whole_ranking_filtered(name, allowed, exclude, monkeypatch):
    monkeypatch.setattr("skw2v.vectors._queries.MAX_EXTRA_RESULTS", 30)
    listed = WORDS[:allowed] if allowed in (None, 25) else allowed
    whole = QUERIES[name](topn=40)
    expected = [(w, s) for w, s in whole if w in listed and w not in (exclude or ())][:4]
    found = QUERIES[name](topn=4, restrict_vocab=allowed, exclude=exclude)
    assert [word for word, _ in found] == [word for word, _ in expected]
    assert dict(found) == pytest.approx(dict(expected), rel=1e-4)


def test_all_cosines_keep_the_vocabularys_order():
    whole = VECTORS.most_similar(3, topn=None)
    found = VECTORS.most_similar(3, topn=None, restrict_vocab=np.array([9, 4, 6]), exclude=[6])
    assert np.flatnonzero(found > -np.inf).tolist() == [4, 9]
    assert found[[4, 9]] == pytest.approx(whole[[4, 9]])


@pytest.mark.parametrize("name", ["restrict_vocab", "exclude"])
def test_one_string_is_not_read_as_its_letters(name):
    with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
        VECTORS.most_similar(3, **{name: "12"})
