import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from word2vec_cases import bits, each_algorithm, each_practical, topic_corpus

from skw2v import Word2VecTransformer
from skw2v.metrics import make_hit_rate_scorer
from skw2v.word2vec._cpu.subsampling import shuffle_tokens

SMALL = topic_corpus(100, 40)


def make(**settings):
    return Word2VecTransformer(16, min_count=1, random_state=0).set_params(**settings)


def shopping(seed, n_baskets):
    """Baskets of 2 to 10 among 170 products of very unequal popularity, in ten aisles."""
    rng, baskets = np.random.default_rng(seed), []
    for aisle in rng.integers(10, size=n_baskets):
        weights = np.where(np.arange(170) % 10 == aisle, 6, 1) / np.arange(2, 172)
        size = rng.integers(2, 11)
        baskets.append(rng.choice(170, size, replace=False, p=weights / weights.sum()).tolist())
    return baskets


@pytest.fixture(scope="module")
def baskets():
    return shopping(0, 7000), [basket[::-1] for basket in shopping(1, 1500)]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": None},
        {"sample": 0},
        {"sample": 1e-4},
        {"negative_exponent": 0},
        {"negative_exponent": 1},
        {"architecture": "cbow"},
        {"objective": "hierarchical"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
@pytest.mark.slow
def test_it_beats_popularity_on_baskets(baskets, settings):
    train, test = baskets
    model = Word2VecTransformer(random_state=0, **settings).fit(train)
    popular = model.word_vectors_.words
    hits = [
        last in [item for item in popular[:20] if item not in seen][:10] for *seen, last in test
    ]
    assert make_hit_rate_scorer(10)(model, test) > np.mean(hits)


@each_algorithm
@pytest.mark.parametrize("settings", [{"sample": 0}, {"sample": 0.005, "negative_exponent": 0.3}])
def test_scores_are_log_probabilities_in_the_corpus(algorithm, settings):
    shares = 1 / np.arange(5, 35)
    shares /= shares.sum()
    partners = np.random.default_rng(0).choice(30, 30_000, p=shares).tolist()
    model = make(**algorithm, **settings, epochs=5).fit([["x", item] for item in partners])
    found = dict(model.set_params(negative_exponent=1).recommend(["x"], 30))
    probabilities = np.exp([found[item] for item in range(30)])
    assert np.abs(probabilities - shares).sum() < np.abs(1 / 30 - shares).sum() / 3


@each_algorithm
@pytest.mark.parametrize(("window", "recent"), [(2, [5, 9]), (None, [1, 2, 5, 9])])
def test_it_ranks_for_the_last_known_items(algorithm, window, recent):
    model, history = make(**algorithm, window=window).fit(SMALL), [1, 2, 5, "unknown", 9]
    ranking = [item for item, _ in model.recommend(recent, 40, exclude_seen=False)]

    def items(**options):
        return [item for item, _ in model.recommend(history, 6, **options)]

    assert items(exclude_seen=False) == ranking[:6]
    assert items() == [item for item in ranking if item not in history][:6]
    assert items(candidates={30, 1, 7, "new"}) == [item for item in ranking if item in (7, 30)]


def test_a_string_is_tokenised():
    model = make().fit([["tea", "milk"], ["gin", "tonic"]] * 50)
    assert model.recommend("Gin!") == model.recommend(["gin"]) != []
    assert make().fit([["SKU-1", "SKU-2"]] * 50).recommend("SKU-1")[0][0] == "SKU-2"
    assert model.recommend([]) == model.recommend(["rum"]) == []
    assert model.recommend(["gin"], candidates=[]) == []
    with pytest.raises(TypeError, match="items must be a list of items, oldest first; got 7"):
        model.recommend(7)


def test_the_hit_rate_hides_the_last_item_and_misses_an_unknown_one():
    model = make(sample=0).fit([["tea", "milk"], ["gin", "tonic"]] * 200)
    sequences = [["tea", "milk"], ["tea", "tonic"], ["gin", "tonic", "lime"], ["x", "tea"], ["tea"]]
    scorer = pickle.loads(pickle.dumps(make_hit_rate_scorer(1)))
    assert scorer(model, sequences) == scorer(model, map(" ".join, sequences)) == 0.25
    assert make_hit_rate_scorer(4)(model, [["tea", "tea"]]) == 0
    assert make_hit_rate_scorer(4, exclude_seen=False)(model, [["tea", "tea"]]) == 1
    with pytest.raises(ValueError, match="no sequence of two items"):
        scorer(model, [["tea"], []])
    with pytest.raises(TypeError, match="Document 1 is None"):
        scorer(model, [["tea"], None])
    with pytest.raises(ValueError, match="CountVectorizer has no recommend method"):
        scorer(CountVectorizer(), sequences)


def test_a_search_through_a_pipeline_is_not_won_by_a_small_vocabulary():
    sequences = topic_corpus(600, 80, length=8)
    pipeline = make_pipeline(FunctionTransformer(list), make())
    grid = {"word2vectransformer__max_vocab_size": [8, None]}
    search = GridSearchCV(pipeline, grid, scoring=make_hit_rate_scorer(10), cv=2).fit(sequences)
    assert search.best_index_ == 1
    assert search.best_score_ > 0.35  # Chance is 10 in 74.


@each_practical
def test_without_a_window_distant_items_are_neighbours(algorithm):
    rng = np.random.default_rng(0)
    baskets = [[k, *rng.integers(8, 200, 12).tolist(), k + 4] for k in [0, 1, 2, 3] * 500]

    def hit_rate(window):
        model = make(**algorithm, window=window, sample=0, epochs=10).fit(baskets)
        found = [
            model.set_params(window=None).recommend(b[:-1], 1, candidates=range(4, 8))
            for b in baskets[:200]
        ]
        return np.mean([[item] == b[-1:] for [(item, _)], b in zip(found, baskets, strict=False)])

    assert hit_rate(None) > 0.9
    assert hit_rate(5) < 0.6


def test_without_a_window_the_cost_is_linear_and_threads_change_nothing():
    baskets = topic_corpus(3, 400, length=5000)
    fits = [make(window=None, sample=0, epochs=1, n_jobs=n).fit(baskets) for n in (1, 3)]
    assert fits[0].n_pairs_ == 3 * (10 * 5000 - 30)
    assert bits(fits[0]) == bits(fits[1])


def test_shuffling_gives_each_order_of_a_document_equally_often():
    tokens = np.tile(np.array([0, 1, 2, -1, -1, 3, -1], np.int32), 6000)
    shuffle_tokens(tokens, 5, 1)
    orders, counts = np.unique(tokens.reshape(-1, 7), axis=0, return_counts=True)
    assert (np.sort(orders[:, :3]) == [0, 1, 2]).all()
    assert (orders[:, 3:] == [-1, -1, 3, -1]).all()
    assert counts == pytest.approx([1000] * 6, rel=0.12)
