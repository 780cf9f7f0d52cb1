"""Setting up a fit's gradient descent: the solver and the schedule for given points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._cpu.solver import MAX_TREE_COMPONENTS, Solver
from skw2v.sne._layout import Layout
from skw2v.sne._methods import METHODS, find_charges, find_step_scales
from skw2v.sne._optimizer import GradientDescent
from skw2v.sne._points import Points
from skw2v.sne._random_walk import RandomWalk
from skw2v.sne._schedule import plan_phases


def make_solver(
    sne: Any,
    points: Points,
    positions: NDArray,
    threads: ThreadPool,
    charges: NDArray | None = None,
) -> Solver:
    method, copies, affinities = METHODS[sne.method], points.copies, points.affinities
    if charges is None:
        charges = find_charges(method, copies, affinities)
    is_fast = points.solver == "fast"
    solver = Solver(positions, method, sne.dof, copies, charges, affinities, is_fast, threads)
    if points.index is None:
        solver.step_scales[: len(copies)] = find_step_scales(method, affinities.degrees)
    return solver


def start_descent(
    sne: Any, points: Points, initial: NDArray, rng: np.random.Generator, threads: ThreadPool
) -> GradientDescent:
    """Prepare a whole fit from an initial map, as the estimator's parameters say."""
    solver = make_solver(sne, points, initial, threads)
    phases = plan_phases(
        METHODS[sne.method],
        points.n_rows,
        float(np.min(points.perplexity)),
        RandomWalk(points.affinities, rng, threads),
        solver.is_fast,
        n_components=sne.n_components,
        learning_rate=sne.learning_rate,
        max_iter=sne.max_iter,
        early_iter=sne.early_iter,
        early_exaggeration=sne.early_exaggeration,
        exaggeration=sne.exaggeration,
        momentum=sne.momentum,
    )
    layout = Layout(initial, rng, threads) if _keeps_layout(sne, points) else None
    return GradientDescent(solver, phases, sne.tol, layout)


def _keeps_layout(sne: Any, points: Points) -> bool:
    """Tell whether the map starts from principal components, and would drift from them."""
    has_rows = points.index is not None and not points.index.is_precomputed
    starts_there = has_rows and isinstance(sne.init, str) and sne.init == "pca"
    drifts = not METHODS[sne.method].gaussian and sne.n_components <= MAX_TREE_COMPONENTS
    return starts_there and drifts and sne.early_exaggeration == "auto"
