import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from skw2v.metrics import _separation, group_cosines, separation_auc, separation_score


def make_groups(n):
    random = np.random.default_rng(0)
    labels = random.choice(4, n, p=[0.6, 0.25, 0.1, 0.05])
    spreads = np.array([2, 0.3, 1, 0.1])[labels, None]
    vectors = random.normal(size=(4, 6))[labels] + spreads * random.normal(size=(n, 6))
    vectors[::10] = 0
    labels[3] = 9  # a group of one
    return vectors, labels


def all_pairs(vectors, labels):
    first, second = np.triu_indices(len(labels), 1)
    return labels[first] == labels[second], cosine_similarity(vectors)[first, second]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_scores_match_their_definitions_over_all_pairs(container, monkeypatch):
    monkeypatch.setattr(_separation, "BLOCK_CELLS", 1000)
    vectors, labels = make_groups(90)
    same, cosines = all_pairs(vectors, labels)
    within, across = cosines[same].mean(), cosines[~same].mean()
    assert group_cosines(container(vectors), labels) == pytest.approx((within, across))
    assert separation_score(container(vectors), labels) == pytest.approx(within - across)
    assert separation_auc(container(vectors), labels) == pytest.approx(roc_auc_score(same, cosines))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_sampled_auc_is_near_the_exact_one(container, monkeypatch):
    vectors, labels = make_groups(40)
    exact = separation_auc(vectors, labels)
    monkeypatch.setattr(_separation, "MAX_EXACT_ROWS", 10)
    monkeypatch.setattr(_separation, "N_SAMPLED_PAIRS", 200_000)
    sampled = separation_auc(container(vectors), labels)
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.003)


def test_auc_is_one_half_where_all_rows_point_one_way():
    vectors = np.arange(1, 41)[:, None] * np.random.default_rng(0).normal(size=7)
    assert separation_auc(vectors, np.arange(40) % 3) == 0.5


def test_lengths_do_not_matter():
    vectors, labels = make_groups(30)
    scaled = (vectors * np.logspace(-30, 30, 30)[:, None]).astype(np.float32)
    assert group_cosines(scaled, labels) == pytest.approx(group_cosines(vectors, labels), abs=1e-6)


@pytest.mark.parametrize("measure", [group_cosines, separation_auc])
@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, 0, 0, 0], "two groups"),
        ([0, 1, 2, 3], "two members"),
        ([0, 0, 1], "4 rows, but there are 3 labels"),
        ([0, 0, 1, np.nan], "missing"),
        (pd.array(["a", "a", "b", None]), "missing"),
        (pd.array([1, 1, 2, None]), "missing"),
        (np.zeros((4, 2)), "one-dimensional"),
    ],
)
def test_unusable_labels_are_refused(measure, labels, cause):
    with pytest.raises(ValueError, match=cause):
        measure(np.eye(4), labels)


def test_groups_that_share_no_column_are_exactly_perpendicular():
    vectors = np.kron(np.eye(3), np.random.default_rng(0).random((7, 5)))
    assert group_cosines(vectors, np.arange(21) // 7)[1] == 0
