"""What gradient descent and `transform` need of a solver, and the choice of one."""

from typing import Protocol

from numpy.typing import NDArray

from skw2v._runtime.threads import ThreadPool
from skw2v.sne._cpu import MAX_FAST_COMPONENTS, CpuSolver
from skw2v.sne._methods import METHODS, find_charges, find_step_scales
from skw2v.sne._points import Points


class Solver(Protocol):
    """A map that moves along its gradient. _cpu/solver.py describes each member."""

    points: NDArray  # padded, as are the next three
    velocity: NDArray
    gains: NDArray
    charges: NDArray
    recenters: bool
    is_rough: bool

    @property
    def positions(self) -> NDArray: ...
    @property
    def is_noisy(self) -> bool: ...
    @property
    def iterations_per_rebuild(self) -> int: ...
    def rebuild(self) -> None: ...
    def set_rough(self, seed: int | None) -> None: ...
    def run_iterations(
        self,
        n_iter: int,
        learning_rate: float,
        exaggeration: float,
        momentum: float,
        max_step: float,
        min_gain: float = 0,
    ) -> None: ...
    def kl_divergence(self, precise: bool = False) -> float: ...
    def collapsed_kl_divergence(self) -> float: ...


class FrozenSolver(Protocol):
    """A map that does not move. Threads may share it."""

    def embed_new_rows(self, neighbors: NDArray, weights: NDArray) -> NDArray: ...


def make_solver(
    points: Points,
    positions: NDArray,
    method: str,
    dof: float,
    threads: ThreadPool,
    is_free: NDArray | None = None,
) -> Solver:
    """With `is_free`, only those points move, and the map keeps its centre and scale."""
    kind, affinities, is_fast = METHODS[method], points.affinities, points.solver == "fast"
    charges = find_charges(kind, affinities.degrees) if points.charges is None else points.charges
    if points.charge_factors is not None:
        charges = (charges * points.charge_factors).astype(charges.dtype)
    solver = CpuSolver(positions, kind, dof, charges, affinities, is_fast, threads)
    if points.index is None:
        solver.step_scales[:] = find_step_scales(kind, affinities.degrees)
    if is_free is not None:
        solver.step_scales *= is_free
        solver.recenters = False
    return solver


def make_frozen_solver(
    positions: NDArray, method: str, dof: float, charges: NDArray, threads: ThreadPool
) -> FrozenSolver:
    is_fast = positions.shape[1] <= MAX_FAST_COMPONENTS
    solver = CpuSolver(positions, METHODS[method], dof, charges, None, is_fast, threads)
    solver.freeze()
    return solver
