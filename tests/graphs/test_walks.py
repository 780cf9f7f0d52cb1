"""The walks follow the exact transition probabilities, and behave as a stored list would."""

import pickle
import threading

import joblib
import numpy as np
import plain_walks
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.stats import binom
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from skw2v import CooccurrenceTransformer, Word2VecTransformer
from skw2v.graphs import random_walks
from skw2v.metrics import make_hit_rate_scorer, make_retrieval_scorer


def make_graph(kind):
    rng = np.random.default_rng(0)
    edges = rng.random((13, 13)) < np.linspace(0.1, 0.9, 13)[:, None]  # With self-loops.
    weights = edges * rng.uniform(0.2, 5, edges.shape)
    hub = np.eye(13, k=3) + np.eye(13, k=-3)
    hub[6] = hub[:, 6] = 1
    weights[4] = 0  # No way out.
    return {
        "undirected": 1.0 * (edges & edges.T),
        "directed": 1.0 * edges,
        "weighted": weights,
        "weights far apart": edges * 1e30 ** rng.integers(-1, 2, edges.shape),
        "hub": hub,
        "weighted hub": hub * rng.uniform(0.2, 5, hub.shape),
    }[kind]


def assert_drawn_from(counts, probabilities):
    """Each count is within what chance allows once in a billion, so what can't happen doesn't."""
    low, high = binom.interval(
        1 - 1e-9, counts.sum(axis=-1, keepdims=True), probabilities.clip(0, 1)
    )
    assert_array_equal(counts, counts.clip(low, high))


@pytest.mark.parametrize(
    "kind", ["undirected", "directed", "weighted", "weights far apart", "hub", "weighted hub"]
)
def test_steps_have_the_exact_probabilities(kind):
    weights = make_graph(kind)
    usual = [(1, 1), (0.25, 4), (4, 0.25), (0.1, 0.5), (8, 3)]
    extreme = [
        (1e30, 1e30),
        (1e-30, 1e-30),
        (1e30, 1),
        (1, 1e-30),
        (1e100, 1e-100),
        (1e-100, 1e100),
    ]
    for p, q in usual + extreme:
        walks = random_walks(weights, n_walks=1000, length=12, p=p, q=q, random_state=0)
        steps = walks._walk(np.arange(len(walks)))
        # The last place along each axis counts -1, which follows a walk's end.
        triples = np.stack([steps[:, :-2], steps[:, 1:-1], steps[:, 2:]]).reshape(3, -1) % 14
        counts = np.bincount(np.ravel_multi_index(triples, [14] * 3), minlength=14**3)
        counts = counts.reshape(14, 14, 14)[:13, :13]
        assert_drawn_from(counts[..., :13], plain_walks.transition_probabilities(weights, p, q))
        assert not counts[:, weights.any(axis=1), 13].any()
        firsts = np.zeros((13, 14), int)
        np.add.at(firsts, (steps[:, 0], steps[:, 1]), 1)
        assert_drawn_from(firsts[:, :13], plain_walks.transition_probabilities(weights, 1, 1)[0])


def test_uniform_walks_are_the_twins():
    weights = make_graph("directed") * (np.arange(13) != 4)[:, None]
    walks = random_walks(weights, n_walks=3, length=9, random_state=0)
    for number, walk in enumerate(walks):
        assert walk == plain_walks.uniform_walk(weights, walk[0], 9, walks._key, number)
    assert {len(walk) for walk in walks} > {1, 9}


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_large_hub_is_left_by_the_one_edge_that_the_bias_allows(is_weighted):
    """Rejection alone, or a sum over the hub's edges at each step, would take hours."""
    n_leaves = 200_000
    leaves = np.arange(n_leaves)
    ends = np.r_[leaves, leaves[::2]], np.r_[np.full(n_leaves, n_leaves), leaves[1::2]]
    graph = sp.coo_array((1.0 + is_weighted * ends[0] % 7, ends), (n_leaves + 1,) * 2)
    walks = random_walks(graph + graph.T, length=30, p=1e40, q=1e40, random_state=0)
    steps = np.array(list(walks[:5_000]))
    at_hub = steps[:, 1:-1] == n_leaves
    assert at_hub.any(axis=1).all()
    assert_array_equal(steps[:, 2:][at_hub], steps[:, :-2][at_hub] ^ 1)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1021])
def test_the_scale_of_the_weights_does_not_matter(scale):
    weights = make_graph("weighted")
    one, other = (random_walks(w, p=1e-9, random_state=0) for w in (weights, weights * scale))
    assert list(one) == list(other)


def test_each_round_starts_at_every_node_in_a_shuffled_order():
    starts = [walk[0] for walk in random_walks(make_graph("weighted"), n_walks=2, random_state=0)]
    assert sorted(starts[:13]) == sorted(starts[13:]) == list(range(13)) != starts[:13]


def test_a_seed_gives_the_same_walks_on_any_number_of_threads():
    def take(**settings):
        return list(random_walks(make_graph("weighted"), n_walks=700, p=3, q=0.5, **settings))

    expected = take(n_jobs=1, random_state=0)
    assert take(n_jobs=3, random_state=0) == expected
    assert take(n_jobs=-1, random_state=np.random.RandomState(0)) == expected
    assert take(random_state=1) != expected


def test_even_without_a_seed_the_walks_never_change(tmp_path):
    graph = sp.csr_array(make_graph("weighted"))
    walks = random_walks(graph, q=2)
    expected = list(walks)
    assert list(random_walks(graph, q=2)) != expected
    graph.data[:], graph.indices[:], graph.indptr[:] = 1, 0, 0
    walks.nodes.clear()
    assert list(walks) == list(pickle.loads(pickle.dumps(walks))) == expected
    joblib.dump(walks[[7, 2]], tmp_path / "view")
    assert list(joblib.load(tmp_path / "view", mmap_mode="r")) == [expected[7], expected[2]]


def test_the_walks_are_never_all_held():
    n_threads = threading.active_count()
    walks = random_walks(make_graph("hub"), n_walks=10**8, n_jobs=2)
    reader = iter(walks)
    assert next(reader) == walks[0] != walks[-1] == walks[::-1][0]
    assert threading.active_count() == n_threads
    assert len(pickle.dumps(walks)) < 2_000
    assert repr(walks) == "<1,300,000,000 random walks on 13 nodes>"


def test_indexing_is_that_of_an_array():
    walks = random_walks(make_graph("hub"), n_walks=2, random_state=0)
    held = np.array(list(walks))
    for key in [
        np.s_[3:20:2],
        np.s_[::-1],
        np.s_[5:5],
        [9, -1, 9],
        [],
        held[:, 0] > 5,
        (np.arange(4), ...),
    ]:
        assert list(walks[key]) == held[key].tolist()
        assert list(walks[key][::-2]) == held[key][::-2].tolist()
        assert walks[key].shape == (len(held[key]),)
    assert walks[np.int64(-3)] == held[-3].tolist()
    for key in [26, [26], [[0]], 0.5]:
        with pytest.raises(IndexError):
            walks[key]


@pytest.fixture(scope="module")
def communities():
    groups = np.arange(120) // 30
    chances = np.where(groups == groups[:, None], 0.2, 0.005)
    edges = np.random.default_rng(0).random(chances.shape) < chances
    return random_walks(edges | edges.T, n_walks=5, length=20, random_state=0), groups


@pytest.mark.parametrize(
    "model", [Word2VecTransformer(16, random_state=0), CooccurrenceTransformer(4, random_state=0)]
)
def test_nodes_of_one_community_get_similar_vectors(communities, model):
    walks, groups = communities
    assert_array_equal(model.fit_transform(list(walks)), model.fit_transform(walks))
    nearest = [model.word_vectors_.most_similar([node], topn=1)[0][0] for node in walks.nodes]
    assert np.mean(groups[nearest] == groups) > 0.95


@pytest.mark.parametrize("scoring", [make_retrieval_scorer(), make_hit_rate_scorer()])
def test_a_search_scores_the_walks_as_it_would_their_list(communities, scoring):
    model = Word2VecTransformer(8, epochs=2, random_state=0)
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(model, {"window": [2, 4]}, scoring=scoring, cv=folds, error_score="raise")
    walks = communities[0]
    assert_array_equal(*(search.fit(X).cv_results_["mean_test_score"] for X in (walks, [*walks])))


def test_a_pipelines_cache_tells_the_parts_of_a_split_apart(communities, tmp_path):
    model = Word2VecTransformer(8, epochs=2, random_state=0)
    cached = make_pipeline(model, Normalizer(), memory=str(tmp_path))
    for part in train_test_split(communities[0], test_size=0.5, random_state=0):
        assert type(part) is type(communities[0])
        expected = make_pipeline(model, Normalizer()).fit_transform(list(part))
        assert_array_equal(cached.fit_transform(part), expected)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, [0, -1, np.nan, np.inf, 1e-320, "1", None, True]) for name in "pq"),
        ("n_walks", [0, 1.5, 10**30]),
        ("length", [1, 40.0, None]),
        ("n_jobs", [0, "all"]),
        ("random_state", [-1, "seed"]),
    ],
)
def test_a_bad_parameter_is_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"^{name} must be"):
            random_walks(np.ones((2, 2)), **{name: value})
