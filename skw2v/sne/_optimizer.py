"""Gradient descent through the schedule's phases, with checks of convergence and overshoot."""

import math
from collections.abc import Iterator

import numpy as np

from skw2v.sne._initialization import INITIAL_STD
from skw2v.sne._schedule import MIN_ITER_AFTER_EARLY, Phase, Schedule
from skw2v.sne._solver import Solver

#: Iterations between two evaluations of the KL divergence.
BATCH = 50
#: A batch that raises the KL divergence by this much has overshot; Barnes-Hut's error is far less.
_OVERSHOOT = 0.1
#: A map whose KL divergence is this much above a single point's has been thrown apart.
_WORSE_THAN_POINT = 1
_MAX_TRIES = 4
_PULL_EVERY = 20
#: A long run is rough for only this many of its late iterations, and then converges on P itself.
_ROUGH_LATE_ITER = 300


class GradientDescent:
    """The running state of a fit: the iterations done, and the KL divergence after each batch.

    All but the last batch are *rough*: they may take shortcuts (see `Solver.set_rough`), and are
    pulled towards the layout.
    """

    def __init__(self, solver: Solver, schedule: Schedule) -> None:
        self.solver, self._schedule = solver, schedule
        self._phases = early, decay, late = schedule.early, schedule.decay, schedule.late
        self.n_batches = sum(-(-phase.n_iter // BATCH) for phase in self._phases)
        self.n_iter = early.n_iter + decay.n_iter + late.n_iter
        self.n_done = 0
        self.kl_curve: list[float] = []
        self._rough_until = self.n_iter - max(BATCH // 2, late.n_iter - _ROUGH_LATE_ITER)
        self._smooth_batches = 0
        self._rate_factor = 1.0  # The fraction of the learning rate that has proved stable.

    def batches(self) -> Iterator[tuple[Phase, range]]:
        """Yield each batch's phase and iterations, until the schedule or `tol` ends them."""
        for phase in self._phases:
            for start in range(0, phase.n_iter, BATCH):
                if self.n_done == self.n_iter:
                    return
                yield phase, range(start, min(start + BATCH, phase.n_iter))

    def run_batch(self, phase: Phase, iterations: range) -> None:
        """Run a batch, and record the KL divergence. On overshoot, lower the learning rate."""
        solver = self.solver
        limit, start = self._highest_kl(phase), solver.points.copy()
        is_rough = self.n_done + len(iterations) <= self._rough_until
        solver.set_rough(self.n_done if is_rough else None)
        pull = phase.pull * is_rough
        for tries_left in reversed(range(_MAX_TRIES)):
            self._run_iterations(phase, iterations, pull)
            kl = solver.kl_divergence()
            if kl <= limit or limit == math.inf or not tries_left:
                break
            self._rate_factor /= 4
            solver.points[:], solver.velocity[:], solver.gains[:] = start, 0, 1
            solver.rebuild()
        self.n_done += len(iterations)
        self._smooth_batches += phase is self._schedule.late and not (solver.is_rough or pull)
        self.kl_curve.append(kl)
        if self._has_converged():  # Noise takes one more batch to die away.
            self.n_iter = min(self.n_iter, self.n_done + BATCH * solver.is_noisy)

    def finish(self) -> None:
        """Compute the final KL divergence precisely, and refuse a map worse than a single point."""
        self.kl_curve[-1] = self.solver.kl_divergence(precise=True)
        # A run that is cut short may end in an overshoot that it would have recovered from.
        margin = _WORSE_THAN_POINT if self.n_done >= 4 * BATCH else 100
        if not self.kl_curve[-1] < self.solver.collapsed_kl_divergence() + margin:
            raise self._diverged_error()

    def _highest_kl(self, phase: Phase) -> float:
        """Give the KL divergence above which the next batch has overshot."""
        if self._schedule.max_step == math.inf:
            return math.inf
        if phase.exaggerations == (1, 1):
            before = self.kl_curve[-1] if self.kl_curve else self.solver.kl_divergence()
            return max(0, before) + _OVERSHOOT
        # An exaggeration may raise the KL divergence, but only by drawing the map towards a point.
        if self.kl_curve and min(phase.exaggerations) >= 1:
            return max(self.kl_curve[-1], self.solver.collapsed_kl_divergence()) + _WORSE_THAN_POINT
        return math.inf

    def _has_converged(self) -> bool:
        n_after_early = self.n_done - self._schedule.early.n_iter
        if self._smooth_batches < 2 or n_after_early < MIN_ITER_AFTER_EARLY:
            return False
        # A map that is still as small as its initialization has a flat KL divergence too.
        has_grown = np.ptp(self.solver.positions) > 0.1
        before, after = self.kl_curve[-2:]
        return has_grown and abs(before - after) < self._schedule.tol * abs(after)

    def _run_iterations(self, phase: Phase, iterations: range, pull: float) -> None:
        solver, schedule = self.solver, self._schedule
        max_step = self._rate_factor * schedule.max_step
        n_left, n_unpulled = self.n_iter - self.n_done, 0
        while iterations:
            n_next = min(len(iterations), solver.iterations_per_rebuild)
            exaggeration = phase.exaggeration(iterations.start + n_next / 2)
            rate = min(schedule.learning_rate, schedule.max_attraction / exaggeration)
            rate *= self._rate_factor
            if solver.is_noisy:
                rate *= min(1, (n_left - n_next / 2) / BATCH)  # The noise dies away with the rate.
            solver.run_iterations(
                n_next, rate, exaggeration, phase.momentum, max_step, phase.min_gain
            )
            self._keep_in_range(exaggeration)
            iterations, n_left = iterations[n_next:], n_left - n_next
            n_unpulled += n_next
            if schedule.layout and pull and (n_unpulled >= _PULL_EVERY or not iterations):
                schedule.layout.pull(solver.positions, 1 - (1 - pull) ** n_unpulled)
                n_unpulled = 0
            solver.rebuild()

    def _keep_in_range(self, exaggeration: float) -> None:
        extent = float(np.abs(self.solver.points).max())
        if not extent < 1e9:
            raise self._diverged_error()
        if self.solver.recenters and exaggeration > 1 and 0 < extent < INITIAL_STD / 16:
            # Exaggeration can shrink a map without end. At this size the forces are linear, so
            # enlarging it changes no shape, and saves the late phase from growing it back.
            factor = 2.0 ** round(math.log2(INITIAL_STD / extent))
            self.solver.points *= factor
            self.solver.velocity *= factor

    def _diverged_error(self) -> ValueError:
        return ValueError(
            f"Gradient descent diverged at learning_rate={self._schedule.learning_rate:g}. Use "
            "learning_rate='auto' or a lower one, lower the momentum or the exaggeration, or "
            "start from a narrower init."
        )
