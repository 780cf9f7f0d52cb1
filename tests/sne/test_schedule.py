import pytest

from skw2v import SNE
from skw2v.sne.methods import METHODS
from skw2v.sne.schedule import plan_phases


def plan(n_rows=10_000, method="tsne", **parameters):
    return plan_phases(SNE(**parameters).get_params(), METHODS[method], n_rows, 30)


@pytest.mark.parametrize("max_iter", [1, 2, 100, 5000])
def test_the_early_phase_is_at_most_a_third(method, max_iter):
    early, late = plan(method=method, max_iter=max_iter)
    assert early.n_steps + late.n_steps == max_iter
    assert early.n_steps <= max_iter / 3


def test_numbers_are_used_as_given():
    early, late = plan(
        learning_rate=7,
        max_iter=90,
        early_iter=60,
        early_exaggeration=5,
        exaggeration=2,
        momentum=(0.1, 0.3),
    )
    assert early == (60, 7, 5, 0.1, float("inf"))
    assert late == (30, 7, 2, 0.3, float("inf"))


def test_a_long_early_phase_takes_nothing_from_an_automatic_late_one():
    assert plan(early_iter=2000)[1] == plan()[1]
    assert [phase.n_steps for phase in plan(early_iter=2000, max_iter=10)] == [10, 0]


@pytest.mark.parametrize(
    ("n_rows", "exaggeration"), [(100, 1), (450, 1.5), (2000, 2), (9600, 4), (100_000, 12)]
)
def test_the_early_exaggeration_grows_with_the_rows(n_rows, exaggeration):
    assert plan(n_rows)[0].exaggeration == exaggeration
