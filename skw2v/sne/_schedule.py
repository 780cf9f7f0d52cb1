"""The optimisation schedule: early exaggeration, learning rate, momentum, and their "auto"."""

import math
from fractions import Fraction
from typing import Any, NamedTuple, Self

from skw2v.sne._cpu.solver import MAX_TREE_COMPONENTS
from skw2v.sne._methods import Method
from skw2v.sne._random_walk import RandomWalk

#: An automatic early exaggeration decays over this many of the late iterations. Ended at once, it
#: lets the map burst outwards, which tears it.
DECAY_ITER = 100
#: A larger map is still growing at its last iteration, and keeps more neighbours if it spends no
#: iterations on the decay.
MAX_ROWS_FOR_DECAY = 150_000


class Pace(NamedTuple):
    """The automatic settings that go together."""

    early_iter: int = 125
    late_iter: int = 375  # the decay included
    momenta: tuple[float, float] = 0.8, 0.9
    min_gain: float = 0  # in the late phase
    rate_factor: float = 1
    layout_pulls: tuple[float, float, float] = 0, 0, 0  # by phase
    decay_share: Fraction = Fraction(1, 3)  # of the late iterations


#: With a floor under the gains, a map grows as far in fewer iterations. A higher one shakes a map
#: that has no clear clusters, such as one of words, and costs it neighbours.
FLOORED = Pace(100, 300, min_gain=0.8, layout_pulls=(0.04, 0.04, 0.04))
#: A large map has further to grow. A small one that grew as fast would split into clumps.
FLOORED_LARGE, LARGE_ROWS = FLOORED._replace(momenta=(0.8, 0.92), min_gain=1.5), 30_000
#: Above three dimensions a t-SNE map never stops growing, and soon keeps fewer neighbours for it.
#: Long steps and a high momentum amplify the noise of sampling, most of all under a Gaussian.
SAMPLED = Pace(25, 75, (0.8, 0.8), min_gain=1.5, decay_share=Fraction(2, 3))
SAMPLED_GAUSSIAN = Pace(100, 300, (0.8, 0.8), rate_factor=0.25)
#: A map that is very large, or that a light tail or an exaggeration keeps compact, needs longer.
SAMPLED_SLOW = Pace(50, 125, (0.8, 0.8))
#: Manifolds (paths and sheets) can be drawn whole, given the time to untangle and a gentler end.
MANIFOLD = Pace(500, momenta=(0.8, 0.8))
#: Principal components may fold a manifold, so their layout only serves to arrange many small ones.
SMALL_MANIFOLDS, MAX_SMALL_SHARE = MANIFOLD._replace(layout_pulls=(0, 0, 0.01)), 1 / 3


class Phase(NamedTuple):
    n_iter: int
    learning_rate: float
    exaggeration: float
    momentum: float
    #: The limit on a coordinate's change in one iteration. A given learning rate has none.
    max_step: float
    #: The exaggeration starts this many times higher, and decays geometrically.
    decay: float = 1
    #: The floor under the gains, relative to each point's stiffness; see _cpu/momentum.pxi.
    min_gain: float = 0
    #: Whether all but the last iterations may take shortcuts; see `Solver.set_rough`.
    may_be_rough: bool = False
    #: The fraction of the way to the layout that a rough iteration covers; see _layout.py.
    layout_pull: float = 0

    @property
    def has_auto_learning_rate(self) -> bool:
        return self.max_step < math.inf

    def at(self, iteration: float) -> Self:
        """Return the learning rate and the exaggeration this far into the phase."""
        exaggeration = self.exaggeration * self.decay ** (1 - iteration / self.n_iter)
        learning_rate = self.learning_rate
        if self.has_auto_learning_rate:
            learning_rate /= max(1, exaggeration) / max(1, self.exaggeration)
        return self._replace(learning_rate=learning_rate, exaggeration=exaggeration, decay=1)


def _min_early_exaggeration(method: Method, n_neighborhoods: float) -> float:
    # A large map needs a strong exaggeration, or its clusters form in pieces. The same value
    # flattens a smaller one without clear clusters, such as a map of words, into a line.
    wanted = 4 if method.gaussian else min(12, max(2, math.sqrt(n_neighborhoods / 20)))
    # Where a neighbourhood is much of the data, any exaggeration would collapse it to one point.
    return min(wanted, max(1, n_neighborhoods / 10))


def _safe_early_exaggeration(
    walk: RandomWalk, n_components: int, n_neighborhoods: float
) -> tuple[float, bool]:
    """Return the strongest exaggeration that flattens no axis, and whether X is a manifold."""
    # While a map is small its forces are linear, and an eigenvector of P's Laplacian shrinks once
    # the exaggeration exceeds 1 / its eigenvalue. Each axis needs one that grows, or is flattened.
    safe = min(32, 1 / (4 * walk.eigenvalue(n_components)))
    if safe < 4 or walk.dimension() > 2.5:
        return safe, False
    # A sheet's eigenvalues fall as 1 / n, and soon under what the estimate resolves.
    return min(256, max(safe, n_neighborhoods / 4)), True


def _choose_pace(
    method: Method,
    walk: RandomWalk,
    n_rows: int,
    n_components: int,
    is_manifold: bool,
    is_compact: bool,
    may_hurry: bool,
) -> Pace:
    if is_manifold:
        are_small = may_hurry and walk.largest_component() <= MAX_SMALL_SHARE
        return SMALL_MANIFOLDS if are_small else MANIFOLD
    if may_hurry and n_components > MAX_TREE_COMPONENTS:
        if method.gaussian:
            return SAMPLED_GAUSSIAN
        return SAMPLED_SLOW if is_compact or n_rows > MAX_ROWS_FOR_DECAY else SAMPLED
    if may_hurry:
        return FLOORED_LARGE if n_rows > LARGE_ROWS else FLOORED
    return Pace()


def plan_phases(
    method: Method,
    n_rows: int,
    perplexity: float,
    walk: RandomWalk,
    is_fast: bool,
    *,
    n_components: int,
    dof: float,
    learning_rate: float | str,
    max_iter: int | str,
    early_iter: int | str,
    early_exaggeration: float | str,
    exaggeration: float,
    momentum: tuple[float, float] | str,
) -> tuple[Phase, ...]:
    """Return the early exaggeration phase, its decay and the late phase. Keywords are SNE's."""
    # The attraction acts as springs, whose stiffness at a point is about 4 × exaggeration / n; for
    # asne, n times that. A Gaussian kernel's never slacken, so an overshoot would feed itself.
    full_rate = (1 if method.by_row else n_rows) / (8 if method.gaussian else 4)

    # For the same reason, a Gaussian map does not tear.
    adapts = early_exaggeration == "auto" and not method.gaussian and early_iter != 0
    safe, is_manifold, n_neighborhoods = 1.0, False, n_rows / perplexity
    if adapts:
        safe, is_manifold = _safe_early_exaggeration(walk, n_components, n_neighborhoods)
    if not isinstance(learning_rate, str):  # It will not be lowered to suit stiffer springs.
        safe = min(safe, full_rate / learning_rate)
    least = _min_early_exaggeration(method, n_neighborhoods)
    early = _given_or(early_exaggeration, max(safe, least, exaggeration))

    # A Gaussian map in few dimensions converges sooner on P itself.
    may_hurry = is_fast and learning_rate == "auto"
    may_hurry = may_hurry and (not method.gaussian or n_components > MAX_TREE_COMPONENTS)
    is_compact = max(dof, exaggeration) > 1.25
    pace = _choose_pace(method, walk, n_rows, n_components, is_manifold, is_compact, may_hurry)

    def phase(n_iter: int, exaggeration: float, momentum: float, min_gain: float) -> Phase:
        if not isinstance(learning_rate, str):
            return Phase(n_iter, learning_rate, exaggeration, momentum, math.inf)
        rate = pace.rate_factor * full_rate / max(1, exaggeration)
        max_step = 1 if method.gaussian else 5
        return Phase(n_iter, rate, exaggeration, momentum, max_step, 1, min_gain, may_hurry)

    # A light tail or a strong attraction keeps a map compact, and long steps only shake it. They
    # also shake the hubs that many points pull on at once.
    min_gain = pace.min_gain
    if min_gain:
        min_gain /= max(1, dof / 1.5, exaggeration / 1.5, min(3, walk.hubness() / 1.2))
    auto_early = pace.early_iter
    n_iter = int(_given_or(max_iter, int(_given_or(early_iter, auto_early)) + pace.late_iter))
    if max_iter != "auto":
        auto_early = min(auto_early, n_iter // 3)
    n_early = min(n_iter, int(_given_or(early_iter, auto_early)))
    decays = adapts and n_early > 0 and early > exaggeration
    decays = decays and (is_manifold or n_rows <= MAX_ROWS_FOR_DECAY)
    n_decay = min(DECAY_ITER, int(pace.decay_share * (n_iter - n_early))) if decays else 0
    early_momentum, late_momentum = _given_or(momentum, pace.momenta)
    decay = phase(n_decay, exaggeration, late_momentum, min(1, min_gain))
    phases = (
        phase(n_early, early, early_momentum, 0),
        decay._replace(decay=early / exaggeration),
        phase(n_iter - n_early - n_decay, exaggeration, late_momentum, min_gain),
    )
    pulls = zip(phases, pace.layout_pulls, strict=True)
    return tuple(phase._replace(layout_pull=pull) for phase, pull in pulls)


def _given_or(parameter: Any, automatic: Any) -> Any:
    return automatic if isinstance(parameter, str) else parameter
