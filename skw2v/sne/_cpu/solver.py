"""The solver: a map's gradient and KL divergence, exact or approximate.

The approximations are Barnes-Hut and FFT interpolation or, above three dimensions, sampling.

As in an N-body problem, each point has a *charge*, its weight in the repulsion. The *density* at a
position is the sum of charge × output kernel over all points; Q's normaliser Z follows from it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from skw2v._runtime.memory import aligned_zeros, round_up
from skw2v._runtime.threads import ThreadPool, spans
from skw2v.sne._affinities import Affinities
from skw2v.sne._cpu import gradient_descent
from skw2v.sne._cpu.fft_convolution import Convolution
from skw2v.sne._cpu.fft_grid import choose_spacing, max_nodes
from skw2v.sne._cpu.graph import GROUP
from skw2v.sne._cpu.sparsification import Edges, can_sparsify, sparsify
from skw2v.sne._methods import Method

#: The most dimensions that the Barnes-Hut tree supports, and that sampling does.
MAX_TREE_COMPONENTS, MAX_FAST_COMPONENTS = 3, 50
#: The sources that repel a group of points: in a rough iteration, in any other, for the final KL
#: divergence, and for a new row.
_ROUGH_SOURCES, _SOURCES, _PRECISE_SOURCES, _NEW_ROW_SOURCES = 128, 512, 4096, 1024
_MAX_STRATA = 1024
#: The factor on Barnes-Hut's θ² in a rough iteration.
_ROUGH_THETA_SQ = 4
_BLOCK = 32  # floats per block of four cells; see barnes_hut.pxi
_LEAF = 4


class CpuSolver:
    """A map, with its gradient, velocity and gains: the arrays that the compiled solver works on.

    With `is_fast`, the repulsion is approximate and P must be sparse; without, P must be dense.
    With no P, it serves only to embed new rows.

    To move only some points, write `step_scales`, each point's factor on the learning rate, and
    clear `recenters`, which allows the map as a whole to be shifted and rescaled.
    """

    def __init__(
        self,
        positions: NDArray,
        method: Method,
        dof: float,
        charges: NDArray,
        affinities: Affinities | None,
        is_fast: bool,
        threads: ThreadPool,
    ) -> None:
        self.method, self.dof, self.affinities, self._threads = method, dof, affinities, threads
        self.n_points, self.n_components = n, dims = positions.shape
        self.self_weight = float((charges.astype(np.float64) ** 2).sum())
        padded, stride = round_up(n, GROUP), dims + 1 if dims in (1, 3) else dims
        self.is_fast, self.samples = is_fast, is_fast and dims > MAX_TREE_COMPONENTS
        if self.samples:
            stride = round_up(dims, gradient_descent.N_LANES)
        self.points, self.attraction, self.repulsion = aligned_zeros((3, padded, stride))
        self.gradient, self.velocity, self.gains = aligned_zeros((3, padded, stride))
        self.charges, self.row_charges, self.densities = aligned_zeros((3, padded))
        self.stiffness, self.step_scales = aligned_zeros(padded), np.ones(n, np.float32)
        self.recenters = True
        self.columns = aligned_zeros((stride, padded))
        self.points[:n, :dims], self.charges[:n] = positions, charges
        self.gains[:] = 1
        self.point_at, self.slot_of = np.tile(np.arange(padded, dtype=np.int32), (2, 1))
        has_tree = is_fast and not self.samples
        self.depth = ((padded - 1).bit_length() + 1) // 2
        self.cells = aligned_zeros((4**self.depth // 3, _BLOCK)) if has_tree else None
        self._max_nodes = max_nodes(method, n, dims) if is_fast and affinities else 0
        # Two copies of the grid, and room for the map to grow until the next rebuild.
        self.nodes = np.empty(4 * self._max_nodes + 1, np.float32)
        self._convolution = Convolution(dof, threads)
        self.interpolates = False
        self.span_level = 3 if n <= 2**12 else 4 if n <= 2**16 else 5
        self.partials = np.zeros((-(-n // 4**self.span_level) + 1, 2 + stride))
        self.stratum_size = min(
            4**self.span_level, max(GROUP, 1 << (n // _MAX_STRATA).bit_length())
        )
        n_strata = round_up(-(-n // self.stratum_size), GROUP)
        self.strata = aligned_zeros((stride + 2, n_strata)) if self.samples else None
        self.by_charge = np.zeros(padded if self.samples else 0, np.int32)
        self._keys = np.arange(n, dtype=np.uint64)
        self._compiled = gradient_descent.CompiledSolver(self)
        self._rough_edges: Edges | None = None
        self.is_rough = False
        self._set_accuracy()
        self.rebuild()

    @property
    def positions(self) -> NDArray:
        return self.points[: self.n_points, : self.n_components]

    @property
    def iterations_per_rebuild(self) -> int:
        """The iterations after which `rebuild` pays. A dense map's order goes stale fastest."""
        is_dense = self.method.gaussian or self.n_points > 2**16
        return 3 if is_dense and self.cells is not None and not self.interpolates else 10

    def rebuild(self, may_interpolate: bool = True) -> None:
        """Choose between FFT interpolation and Barnes-Hut, and sort the points unless the former.

        A stale order makes the sums slower, but no less accurate.
        """
        if not self.is_fast:
            return
        spacing = 0.0
        if may_interpolate and self._max_nodes:
            spacing = choose_spacing(self.positions, self.method, self.dof, self._max_nodes)
        self._compiled.set_grid(spacing)
        self.interpolates = spacing > 0
        if self.interpolates:
            self.point_at[:] = self.slot_of[:] = np.arange(len(self.points))
            return
        size = 4**self.depth
        while size > min(2**14, max(2**10, self.n_points // 4)):  # until the tasks are short
            self._split(size, size // 4)
            size //= 4
        self._split(size, GROUP if self.samples else _LEAF)
        self.point_at[: self.n_points] = self._keys.astype(np.int32)
        self.point_at[self.n_points :] = self.point_at[self.n_points - 1]
        self.slot_of[self.point_at[: self.n_points]] = np.arange(self.n_points)

    @property
    def is_noisy(self) -> bool:
        """Whether the repulsion differs at random from one iteration to the next."""
        return self.samples and self.n_points > _ROUGH_SOURCES

    def set_rough(self, seed: int | None) -> None:
        """Make iterations rough or, with None, smooth again.

        Rough ones follow a sample of P's edges. They also draw fewer sources, or open fewer cells
        and, under exaggeration, use each repulsion twice.
        """
        assert self.affinities is not None
        self._rough_edges = None
        # A Gaussian repels little beyond the neighbours, so a point needs them all to hold it.
        if seed is not None and can_sparsify(self.affinities) and not self.method.gaussian:
            self._rough_edges = sparsify(self.affinities, seed, self._threads)
        self.is_rough = seed is not None and (self.is_noisy or self._rough_edges is not None)

    def run_iterations(
        self,
        n_iter: int,
        learning_rate: float,
        exaggeration: float,
        momentum: float,
        max_step: float,
        min_gain: float = 0,
    ) -> None:
        """Run iterations of gradient descent. For `min_gain`, see momentum.pxi."""
        self._set_accuracy(rough=self.is_rough)
        min_gain *= self.is_fast  # The exact sums leave out the stiffness.
        self._compiled.set_update(
            learning_rate, exaggeration, momentum, max_step, min_gain, self.recenters
        )
        n_sources = _ROUGH_SOURCES if self.is_rough else _SOURCES
        # Under exaggeration the repulsion is weak and changes slowly, unless the gains are high.
        alternates = self.is_rough and not self.samples and exaggeration > 1 >= min_gain
        self._iterate(n_iter, self._rough_edges, n_sources, work_per_edge=8, alternates=alternates)

    def kl_divergence(self, precise: bool = False) -> float:
        """Return the KL divergence of Q from P, and leave its gradient in `gradient`.

        For asne, the divergence is the mean over rows and the gradient is of their sum.
        """
        if precise and self.interpolates:
            self.rebuild(may_interpolate=False)
        self._set_accuracy(precise)
        self._compiled.set_evaluation()
        n_sources = _PRECISE_SOURCES if precise else _SOURCES
        self._iterate(1, None, n_sources, work_per_edge=200 if precise else 20)
        kl_term, normaliser = self.partials[-1, :2]
        log_z = normaliser / self.n_points if self.method.by_row else math.log(normaliser)
        return float(self._constant_term + kl_term + log_z)

    def collapsed_kl_divergence(self) -> float:
        """Return the KL divergence of a map that is a single point, and so says nothing."""
        if self.n_points == 1:
            return 0.0
        if self.method.by_row:
            return self._constant_term + math.log(self.n_points - 1)
        return self._constant_term + math.log(self.charges.sum(dtype=float) ** 2 - self.self_weight)

    def freeze(self) -> None:
        """Prepare to embed new rows, by building the fixed map's Barnes-Hut tree or strata."""
        self._compiled.set_sums(None, None, None, _NEW_ROW_SOURCES * self.samples, False)
        self._run(0, len(self.partials))  # the LOAD and MERGE stages

    def embed_new_rows(self, neighbors: NDArray, weights: NDArray) -> NDArray:
        """Return the positions of new rows, from their rows of P."""
        out = np.empty((len(neighbors), self.points.shape[1]), np.float32)
        self._compiled.embed_new_rows(neighbors, weights, self._scratch(neighbors.shape[1]), out)
        return out[:, : self.n_components]

    @property
    def _constant_term(self) -> float:
        """The part of the KL divergence that does not depend on the map."""
        assert self.affinities is not None
        if self.method.by_row:
            return self.affinities.conditional_neg_entropy
        charges = self.charges[: self.n_points]
        return self.affinities.joint_neg_entropy - 2 * self.affinities.degrees @ np.log(charges)

    def _set_accuracy(self, precise: bool = False, rough: bool = False) -> None:
        """Set the accuracy of Barnes-Hut; see State in state.pxi."""
        if self.method.gaussian:
            theta_sq, tiny_radius_sq = 0.04, 0.25
        else:  # A light tail falls faster, and a heavy one has a narrower peak.
            theta_sq = 0.25 * min(1, max(0.2, 2 / (1 + self.dof)))
            tiny_radius_sq = 0.1 * min(1, self.dof)
        factor, cutoff = (0.1, 5) if precise else (_ROUGH_THETA_SQ if rough else 1, 3.3)
        if self.n_components == 1:  # On a line, the cells' errors do not cancel.
            factor /= 4
        self._compiled.set_accuracy(factor * theta_sq, factor * tiny_radius_sq, cutoff)

    def _split(self, size: int, leaf: int) -> None:
        runs = [self._keys[start:stop] for start, stop in spans(self.n_points, size)]
        self._threads.map(lambda keys: self._compiled.split(keys, leaf), runs)

    def _iterate(
        self,
        n_iterations: int,
        edges: Edges | None,
        n_sources: int,
        work_per_edge: int,
        alternates: bool = False,
    ) -> None:
        assert self.affinities is not None
        matrix = (edges or self.affinities)[:3]
        self._compiled.set_sums(*matrix, n_sources * self.samples, alternates)
        n_tasks, stride = self._compiled.count_tasks(), self.points.shape[1]
        if not self.is_fast:  # The exact sums recompute each distance for every four axes.
            work_per_edge = stride * -(-stride // 4)
        work = self.affinities.values.size * work_per_edge
        if self.samples:
            work = (4 * self.affinities.values.size + self.n_points * n_sources) * stride // 2
        # Ctrl-C is heard between calls, so keep each to about a fifth of a second.
        per_call = max(1, n_tasks * 2**28 // work) * self._threads.size

        def run(first: int, end: int) -> None:
            for start, stop in spans(end - first, per_call):
                self._run(first + start, first + stop)

        first = 0
        if self.interpolates and not self.method.gaussian:
            for iteration in range(0, n_iterations, 1 + alternates):
                merged = iteration * n_tasks + len(self.partials) + 1  # FIT_GRID, LOAD and MERGE
                run(first, merged)
                height, length, spacing = self._compiled.describe_grid()
                self._convolution.apply(self.nodes[: height * length].reshape(-1, length), spacing)
                first = merged
        run(first, n_iterations * n_tasks)

    def _run(self, start: int, stop: int) -> None:
        counters = np.full((2, 16), start, np.int64)  # claimed and done, a cache line apart
        work = lambda: self._compiled.run(counters, stop, self._scratch())  # noqa: E731
        self._threads.run_on_each(work, at_most=max(1, len(self.partials) // 2))

    def _scratch(self, n_neighbors: int = 0) -> NDArray:
        """Return room for the two lists of a tree traversal, and for two forces.

        Sampling uses the lists' room for charges and importances, and needs more for the sources.
        """
        padded, stride = self.points.shape
        if self.samples:
            for_new_row = (_NEW_ROW_SOURCES + n_neighbors + 2 * GROUP) * (stride + 3)
            return np.zeros(2 * padded + max(for_new_row, 2 * (_PRECISE_SOURCES + GROUP)), np.int32)
        return np.empty(2 * padded + GROUP + 2 * stride, np.int32)
