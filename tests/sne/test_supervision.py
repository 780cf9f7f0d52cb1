"""SNE(supervision=): labels choose among a row's neighbours."""

import pickle

import numpy as np
import pandas as pd
import plain_sne
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from plain_sne import blobs, purity
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from skw2v import SNE

# Three classes that overlap, so that a plain map mixes them.
Y = np.arange(900) % 3
ROWS = np.random.default_rng(0).normal(size=(900, 10)) + 2 * np.eye(10)[Y]
X, y = ROWS[:240], Y[:240]


def sne(**settings):
    return SNE(**{"supervision": 1, "random_state": 0} | settings)


def quick_map(labels, rows=X):
    return sne(max_iter=5).fit_transform(rows, labels)


def test_classes_gather(variant):
    assert purity(sne(**variant).fit_transform(X, y), y) > 0.97


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (X, {"n_components": 5, "solver": "fast", "perplexity": [5, 70]}),
        (X, {"density": 1, "n_components": 3}),
        (sp.csr_array(X), {"metric": "cosine"}),
        (cdist(X, X), {"metric": "precomputed"}),
        (kneighbors_graph(X, 15), {"affinity": "precomputed", "solver": "fast"}),
        (np.exp(-cdist(X, X)), {"affinity": "precomputed", "method": "asne"}),
    ],
)
def test_classes_gather_from_any_input(rows, settings):
    assert purity(sne(**settings).fit_transform(rows, y), y) > 0.97


def test_they_gather_more_as_supervision_rises():
    plain, half, full = (purity(sne(supervision=s).fit_transform(X, y), y) for s in (0, 0.3, 1))
    assert plain + 0.05 < half < full


def test_random_labels_gather_too_but_say_nothing_of_new_rows():
    labels = np.random.default_rng(0).permutation(Y)
    fitted = sne().fit(ROWS[:400], labels[:400])
    assert purity(fitted.embedding_, labels[:400]) > 0.97
    classifier = KNeighborsClassifier().fit(fitted.embedding_, labels[:400])
    assert classifier.score(fitted.transform(ROWS[400:]), labels[400:]) < 0.43


@pytest.mark.parametrize("n_labelled", [120, 300])
def test_unlabelled_and_new_rows_are_classified_no_worse(n_labelled):
    labels, found = np.where(np.arange(600) < n_labelled, Y[:600], -1), []
    for supervision in (0, 1):
        fitted = sne(supervision=supervision).fit(ROWS[:600], labels)
        known, unknown = np.split(fitted.embedding_, [n_labelled])
        classifier = KNeighborsClassifier().fit(known, Y[:n_labelled])
        found.append(
            [
                purity(known, Y[:n_labelled]) - 0.1 * supervision,
                classifier.score(unknown, Y[n_labelled:600]),
                classifier.score(fitted.transform(ROWS[600:]), Y[600:]),
            ]
        )
    assert (np.array(found[1]) >= found[0]).all(), found


def test_a_cluster_with_no_labels_stays_whole_and_apart():
    rows, groups = blobs(330)
    labels = np.where(groups == 2, -1, np.arange(330) % 2)
    assert purity(sne().fit_transform(rows, labels), groups == 2) == 1


def test_a_row_with_no_neighbour_of_its_class_stays_among_its_neighbours():
    rows, groups = blobs(330)
    labels = np.append(7, groups[1:])
    assert purity(sne().fit_transform(rows, labels), groups) == 1


@pytest.mark.parametrize("method", ["tsne", "asne"])
def test_the_kl_divergence_is_that_of_p_within_the_classes(method):
    P = plain_sne.joint(plain_sne.conditional(X, 30))
    within = P * (y == y[:, None])
    weights = 1 if method == "asne" else len(P) * P.sum(axis=1, keepdims=True)
    rows = weights * within / within.sum(axis=1, keepdims=True)
    fitted = sne(method=method, max_iter=60).fit(X, y)
    expected = plain_sne.kl_divergence(fitted.embedding_, rows, method)
    assert fitted.kl_divergence_ == pytest.approx(expected, rel=0.01)


def test_every_spelling_of_the_labels_gives_one_map():
    is_known = np.arange(len(y)) % 5 > 0
    codes, names = np.where(is_known, y, -1), np.array(["c", "a", "b"])[y]
    spellings = [
        codes.tolist(),
        codes[:, None],
        np.where(is_known, 7.0 * y - 3, np.nan),
        np.ma.array(codes.astype(np.uint8), mask=~is_known),
        np.where(is_known, names, "-1"),
        np.where(is_known, names, ""),
        np.where(is_known, names, None),
        np.where(is_known, names.astype(object), -1).tolist(),
        pd.Series(y, dtype="Int64").where(is_known),
        pd.Series(names, dtype="category", index=range(len(y), 0, -1)).where(is_known),
        pd.DataFrame({"kind": names}).where(is_known[:, None]),
    ]
    expected = quick_map(codes)
    for labels in spellings:
        assert_array_equal(quick_map(labels), expected)


@pytest.mark.parametrize(
    ("copies", "label"), [([-1, 1], 1), ([0, 1, 1], 1), ([2, -1, -1], 2), ([0, 1], -1)]
)
def test_equal_rows_take_their_commonest_label(copies, label):
    found = quick_map([*y[1:], *copies], X[[*range(1, 240), *[0] * len(copies)]])
    assert_array_equal(found[:240], quick_map([*y[1:], label], np.roll(X, -1, axis=0)))


def test_a_node_without_links_may_have_a_label():
    graph = sp.block_diag([kneighbors_graph(X, 15), [[0]]])
    with pytest.warns(UserWarning, match="no similarity"):
        positions = sne(affinity="precomputed").fit_transform(graph, [*y, 5])
    assert purity(positions[:-1], y) > 0.97


@pytest.mark.parametrize("junk", [y, X[:, 0], ["a"], X])
def test_without_supervision_y_is_ignored(junk):
    plain = sne(supervision=0, max_iter=5)
    assert_array_equal(plain.fit_transform(X, junk), plain.fit_transform(X))
    assert not get_tags(plain).target_tags.required
    assert get_tags(sne()).target_tags.required


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "requires y to be passed"),
        (y[1:], r"each of the 240 rows; got shape \(239,\)"),
        (np.eye(3)[y], r"got shape \(240, 3\)"),
        ("kind", "got str"),
        ([[0], [0, 1]] * 120, "one label for each"),
        (X[:, 0], "continuous"),
        (np.append(y[1:], np.inf), "continuous: it has inf"),
        (["a"] * 240, "one class, 'a'"),
        ([-1, 1] * 120, "one class, 1. A -1"),
        ([np.nan] * 240, "has no label"),
        ((y - 1).astype(np.uint8), "255, which may be a class, or a -1 that uint8"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        quick_map(labels)


@pytest.mark.parametrize("value", [-0.1, 1.5, np.nan, "auto", None])
def test_a_bad_supervision_is_refused(value):
    with pytest.raises(ValueError, match="supervision must be"):
        sne(supervision=value).fit(X, y)


@pytest.mark.parametrize("n_new", [60, 200, 400])  # They alone move; all do; the map is redrawn.
def test_added_rows_join_their_classes(n_new):
    names = np.array(["c", "a", "b"])[Y[: 350 + n_new]]
    grown = pickle.loads(pickle.dumps(sne().fit(ROWS[:350], names[:350])))
    grown.partial_fit(ROWS[350:][:n_new][::-1], names[350:][::-1])
    assert purity(grown.embedding_, np.append(names[:350], names[350:][::-1])) > 0.97


def test_added_rows_may_have_one_new_class_or_no_labels():
    is_old = (Y < 2) & (np.arange(900) < 600)
    grown = sne().fit(ROWS[is_old], Y[is_old]).partial_fit(ROWS[2:300:3], Y[2:300:3])
    assert purity(grown.embedding_, np.append(Y[is_old], Y[2:300:3])) > 0.97
    with pytest.raises(ValueError, match="each of the 9 rows"):
        grown.partial_fit(ROWS[-9:], Y)
    assert len(grown.partial_fit(ROWS[-9:]).embedding_) == 509
    with pytest.raises(ValueError, match="cannot change supervision from 1 to 0"):
        grown.set_params(supervision=0).partial_fit(X)


def test_a_grown_precomputed_matrix_takes_the_labels_of_all_rows_or_none():
    distances = cdist(X, X)
    grown = sne(metric="precomputed").fit(distances[:200, :200], y[:200])
    grown.partial_fit(distances[:230, :230], y[:230]).partial_fit(distances)
    assert purity(grown.embedding_[:230], y[:230]) > 0.95


def test_a_search_gives_each_candidate_its_own_map():
    model, values = make_pipeline(sne(max_iter=60), KNeighborsClassifier()), [1, 0, 0.5]
    search = GridSearchCV(model, {"sne__supervision": values}, cv=2, refit=False).fit(X, y)
    alone = [
        cross_val_score(model.set_params(sne__supervision=s, sne__memory=None), X, y, cv=2).mean()
        for s in values
    ]
    assert_array_equal(search.cv_results_["mean_test_score"], alone)


def test_any_number_of_threads_gives_the_same_bits():
    rows, labels = blobs(5000)[0], np.arange(5000) % 4 - 1  # enough edges for several tasks
    one, three = (sne(density=1, max_iter=3, n_jobs=n).fit_transform(rows, labels) for n in (1, 3))
    assert_array_equal(one, three)
