"""The schedule: an early exaggeration, its decay and a late phase, and what "auto" means in each.

The rule reads the data and the kind of map, and never whether a parameter was given. So a number
replaces its own "auto" and nothing else, and passing back what "auto" chose gives the same map.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._cpu import MAX_TREE_COMPONENTS
from skw2v.sne._layout import Layout
from skw2v.sne._methods import METHODS
from skw2v.sne._options import Options
from skw2v.sne._points import Points
from skw2v.sne._random_walk import RandomWalk

T = TypeVar("T")

#: A large map has far to grow, and a huge one is still growing at its last iteration.
_LARGE, _HUGE = 30_000, 150_000
#: The fraction of the way to the layout that an iteration covers.
_PULL = 0.04
#: A smaller map has no room to drift, and its layout gains nothing from the pull.
_MIN_POINTS_TO_PULL = 300
#: `tol` ends no fit sooner after the early phase, and a `max_iter` that leaves this many
#: iterations shortens no phase. So `max_iter=n_iter_` repeats a fit that `tol` ended.
MIN_ITER_AFTER_EARLY = 200


class Phase(NamedTuple):
    n_iter: int
    exaggerations: tuple[float, float]  # at its start and its end; geometric in between
    momentum: float
    #: The floor under the gains, relative to each point's stiffness; see _cpu/momentum.pxi.
    min_gain: float
    pull: float  # see _PULL

    def exaggeration(self, iteration: float) -> float:
        first, last = self.exaggerations
        return last * (first / last) ** (1 - iteration / self.n_iter)


@dataclass(frozen=True)
class Schedule:
    """All that gradient descent needs besides a solver."""

    early: Phase
    decay: Phase  # Ended at once, an exaggeration lets the map burst outwards, which tears it.
    late: Phase
    learning_rate: float
    #: The limit on learning rate × exaggeration, which lowers the rate before the late phase.
    max_attraction: float
    #: The limit on a coordinate's change in one iteration. Without one, no overshoot is undone.
    max_step: float
    tol: float
    early_exaggeration: float | None = None  # None on a map that is already laid out
    layout: Layout | None = None


class _Traits(NamedTuple):
    """The inputs of the rule, besides the method."""

    n_points: int
    is_sampled: bool  # The repulsion is a random sample, as it is above three dimensions.
    is_compact: bool  # A light tail or an exaggeration keeps the map small.
    hubness: float
    is_manifold: bool = False  # The rows lie along paths or sheets.


def plan_schedule(
    points: Points, initial: NDArray, options: Options, threads: ThreadPool
) -> Schedule:
    """Plan a whole fit from an initial map."""
    walk = RandomWalk(points.affinities, options.rng("schedule"), threads)
    strongest, is_manifold = _measure_exaggeration(points, walk, options)
    traits = _find_traits(points, options)._replace(is_manifold=is_manifold)
    first = float(_given_or(options.early_exaggeration, max(strongest, options.exaggeration)))
    lengths = _fit_to_parameters(*_auto_lengths(traits), options)
    layout, pulls = None, (0.0, 0.0)
    # Principal components may fold a manifold, so they only arrange small ones that have formed.
    if _would_drift(points, options) and not (is_manifold and walk.largest_component() > 1 / 3):
        layout = Layout(initial, options.rng("layout"), threads)
        pulls = (0, _PULL / 2) if is_manifold else (_PULL, _PULL)
    schedule = _plan(traits, lengths, first, options, pulls)
    return replace(schedule, early_exaggeration=first, layout=layout)


def plan_resumption(points: Points, n_iter: int, extra: float, options: Options) -> Schedule:
    """Plan at most `n_iter` iterations with no early phase, on a map that is already laid out.

    The exaggeration starts `extra` times higher, and decays in the first third.
    """
    n_iter = min(n_iter, _given_or(options.max_iter, n_iter))
    n_decay = n_iter // 3 if extra > 1 else 0
    lengths = 0, n_decay, n_iter - n_decay
    return _plan(_find_traits(points, options), lengths, extra * options.exaggeration, options)


def _find_traits(points: Points, options: Options) -> _Traits:
    degrees = points.affinities.degrees
    return _Traits(
        n_points=len(degrees),
        is_sampled=points.solver == "fast" and options.n_components > MAX_TREE_COMPONENTS,
        is_compact=METHODS[options.method].gaussian
        or max(options.dof, options.exaggeration) > 1.25,
        # The mean degree of a point's neighbour, over that of any point.
        hubness=float(len(degrees) * (degrees @ degrees) / degrees.sum() ** 2),
    )


def _measure_exaggeration(points: Points, walk: RandomWalk, options: Options) -> tuple[float, bool]:
    """Return the automatic early exaggeration, and whether the rows are a manifold."""
    if METHODS[options.method].gaussian:
        return 4, False  # Its attraction grows with distance, so such a map does not tear.
    # While a map is small its forces are linear, and an eigenvector of P's Laplacian shrinks once
    # the exaggeration exceeds 1 / its eigenvalue. Each axis needs one that grows, or is flattened.
    safe = float(np.clip(1 / (4 * walk.eigenvalue(options.n_components)), 2, 32))
    n_neighborhoods = len(points.first_rows) / np.min(points.perplexity)
    # Above three dimensions a manifold has room to untangle unaided. But the fit is short, so
    # large clusters that touch are parted early or not at all.
    if options.n_components > MAX_TREE_COMPONENTS:
        return max(safe, min(12, float(np.sqrt(n_neighborhoods / 20)))), False
    if safe < 4 or walk.dimension() > 2.5:
        return safe, False
    # A sheet's eigenvalues fall as 1 / n, and soon under what the estimate resolves.
    return float(np.clip(n_neighborhoods / 4, safe, 256)), True


def _auto_lengths(traits: _Traits) -> tuple[int, int, int]:
    """Return the iterations of the early phase, the decay and the late phase."""
    if traits.is_manifold:  # It can be drawn whole, given the time to untangle.
        return 500, 100, 200
    is_huge = traits.n_points > _HUGE
    if traits.is_sampled:  # Such a map never stops growing, and soon keeps fewer neighbours for it.
        return (50, 50, 75) if traits.is_compact or is_huge else (25, 50, 25)
    return (100, 0, 300) if is_huge else (100, 100, 200)


def _fit_to_parameters(early: int, decay: int, late: int, options: Options) -> tuple[int, int, int]:
    """Apply `early_iter` and `max_iter` to the automatic lengths."""
    n_iter = int(_given_or(options.max_iter, _given_or(options.early_iter, early) + decay + late))
    room = max(n_iter // 3, n_iter - MIN_ITER_AFTER_EARLY)
    early = min(n_iter, int(_given_or(options.early_iter, min(early, room))))
    share = min(1, (n_iter - early) / min(decay + late, MIN_ITER_AFTER_EARLY))
    decay = int(share * decay) if early else 0
    return early, decay, n_iter - early - decay


def _plan(
    traits: _Traits,
    lengths: tuple[int, int, int],
    first: float,
    options: Options,
    pulls: tuple[float, float] = (0, 0),  # before the late phase, and in it
) -> Schedule:
    """Give phases of these lengths their steps. The exaggeration starts at `first`."""
    method, last = METHODS[options.method], options.exaggeration
    # The attraction acts as springs, whose stiffness at a point is about 4 × exaggeration / n; for
    # asne, n times that. A Gaussian kernel's never slacken, so an overshoot would feed itself.
    stable = (1 if method.by_row else traits.n_points) / (8 if method.gaussian else 4)
    rate = float(_given_or(options.learning_rate, stable / max(1, last)))
    excess = max(1, rate / (stable / max(1, last)))

    # Momentum and a floor under the gains make a map grow faster. Too much of them shakes a small
    # or compact one, and the hubs that many points pull on at once, and amplifies sampling's noise.
    is_large = traits.n_points > _LARGE and not (traits.is_compact or traits.is_manifold)
    momentum, min_gain = (0.92, 1.5) if is_large else (0.9, 0 if traits.is_compact else 0.8)
    min_gain /= excess * min(3, max(1, traits.hubness / 1.2))
    momenta = _given_or(options.momentum, (0.8, 0.8 if traits.is_sampled else momentum))
    # Short steps absorb a rate that is too high, if the springs slacken. Past that they would hide
    # divergence behind a map that is merely bad.
    max_step, max_excess = (1, 1) if method.gaussian else (5, 200)
    return Schedule(
        early=Phase(lengths[0], (first, first), momenta[0], 0, pulls[0]),
        decay=Phase(lengths[1], (first, last), momenta[1], min(1, min_gain), pulls[0]),
        late=Phase(lengths[2], (last, last), momenta[1], min_gain, pulls[1]),
        learning_rate=rate,
        max_attraction=excess * stable,
        max_step=max_step if excess <= max_excess else np.inf,
        tol=options.tol,
    )


def _would_drift(points: Points, options: Options) -> bool:
    """Tell whether the map is to keep its principal components, and would drift from them."""
    has_rows = points.index is not None and not points.index.is_precomputed
    starts_there = has_rows and isinstance(options.init, str) and options.init == "pca"
    drifts = not METHODS[options.method].gaussian and options.n_components <= MAX_TREE_COMPONENTS
    is_large = len(points.first_rows) > _MIN_POINTS_TO_PULL
    return options.keep_layout and starts_there and drifts and is_large


def _given_or(parameter: T | Literal["auto"], automatic: T) -> T:
    return automatic if isinstance(parameter, str) else parameter
