from types import SimpleNamespace

import pytest

from skw2v import SNE
from skw2v.sne._methods import METHODS
from skw2v.sne._schedule import plan_phases

NAMES = ["n_components", "learning_rate", "max_iter", "early_iter", "momentum"]
NAMES += ["early_exaggeration", "exaggeration", "dof"]


def plan(
    n_rows=10_000,
    method="tsne",
    eigenvalue=0.3,
    dimension=5,
    is_fast=False,
    share=1,
    hubness=1,
    **parameters,
):
    walk = SimpleNamespace(eigenvalue=lambda index: eigenvalue, dimension=lambda: dimension)
    walk.hubness = lambda: hubness
    walk.largest_component = lambda: share
    given = SNE(**parameters).get_params()
    return plan_phases(
        METHODS[method], n_rows, 30, walk, is_fast, **{name: given[name] for name in NAMES}
    )


@pytest.mark.parametrize("max_iter", [1, 2, 100, 5000])
def test_the_early_phase_is_at_most_a_third(method, max_iter):
    early, decay, late = plan(method=method, max_iter=max_iter, eigenvalue=0.01, dimension=2)
    assert early.n_iter + decay.n_iter + late.n_iter == max_iter
    assert early.n_iter <= max_iter / 3


def test_numbers_are_used_as_given():
    early, decay, late = plan(
        learning_rate=7,
        max_iter=90,
        early_iter=60,
        early_exaggeration=5,
        exaggeration=2,
        momentum=(0.1, 0.3),
    )
    assert early[:6] == (60, 7, 5, 0.1, float("inf"), 1)
    assert decay.n_iter == 0
    assert late[:6] == (30, 7, 2, 0.3, float("inf"), 1)


def test_a_long_early_phase_takes_nothing_from_an_automatic_late_one():
    assert plan(early_iter=2000)[1:] == plan()[1:]
    assert [phase.n_iter for phase in plan(early_iter=2000, max_iter=10)] == [10, 0, 0]


@pytest.mark.parametrize(
    ("n_rows", "exaggeration"), [(100, 1), (450, 1.5), (2000, 2), (9600, 4), (100_000, 12)]
)
def test_the_early_exaggeration_grows_with_the_rows(n_rows, exaggeration):
    assert plan(n_rows)[0].exaggeration == exaggeration


@pytest.mark.parametrize(
    ("eigenvalue", "dimension", "exaggeration", "n_iter"),
    [(0.2, 2, 4, 125), (0.025, 5, 10, 125), (0.002, 5, 32, 125), (0.025, 2, 80, 500)],
)
def test_the_early_phase_suits_the_data(eigenvalue, dimension, exaggeration, n_iter):
    early = plan(9600, eigenvalue=eigenvalue, dimension=dimension)[0]
    assert (early.exaggeration, early.n_iter) == (exaggeration, n_iter)


def test_a_given_learning_rate_limits_what_the_data_adds():
    assert plan(9600, eigenvalue=0.01, dimension=2, learning_rate=200)[0].exaggeration == 12


@pytest.mark.parametrize("n_rows", [100, 2000, 100_000])
@pytest.mark.parametrize("exaggeration", [4, 50])
def test_the_early_phase_is_never_the_weaker(method, n_rows, exaggeration):
    early, *_ = plan(n_rows, method, exaggeration=exaggeration)
    assert early.exaggeration >= exaggeration


def test_an_automatic_exaggeration_decays_from_the_early_phase_to_the_late():
    early, decay, late = plan(eigenvalue=1 / 64)
    for iteration, phase in [(0, early), (decay.n_iter, late)]:
        assert decay.at(iteration)[1:3] == pytest.approx(phase[1:3])
    assert decay.at(decay.n_iter / 2).exaggeration == pytest.approx(4)


def test_a_huge_map_decays_only_if_it_could_stay_whole():
    assert [phase.n_iter for phase in plan(10**6, eigenvalue=0.02)] == [125, 0, 375]
    assert [phase.n_iter for phase in plan(10**6, eigenvalue=0.02, dimension=2)] == [500, 100, 275]


@pytest.mark.parametrize(
    ("settings", "n_iters", "is_rough"),
    [
        ({}, [100, 100, 200], True),
        ({"learning_rate": 200}, [125, 100, 275], False),
        ({"method": "ssne"}, [125, 0, 375], False),
        ({"method": "ssne", "n_components": 4}, [100, 0, 300], True),
        ({"n_components": 4}, [25, 50, 25], True),
        ({"n_components": 4, "dof": 2}, [50, 41, 84], True),
        ({"eigenvalue": 0.01, "dimension": 2}, [500, 100, 275], True),
    ],
)
def test_the_fast_solver_hurries_only_at_an_automatic_rate(settings, n_iters, is_rough):
    phases = plan(is_fast=True, **settings)
    assert [phase.n_iter for phase in phases] == n_iters
    assert {phase.may_be_rough for phase in phases} == {is_rough}


@pytest.mark.parametrize(("share", "is_pulled"), [(1, False), (0.1, True)])
def test_only_small_manifolds_are_pulled_to_the_layout(share, is_pulled):
    phases = plan(is_fast=True, eigenvalue=0.01, dimension=2, share=share)
    assert [phase.layout_pull > 0 for phase in phases] == [False, False, is_pulled]


@pytest.mark.parametrize("settings", [{"hubness": 2.4}, {"dof": 3}, {"exaggeration": 3}], ids=str)
def test_hubs_and_compact_maps_have_a_lower_floor_under_the_gains(settings):
    assert plan(is_fast=True, **settings)[-1].min_gain == plan(is_fast=True)[-1].min_gain / 2
