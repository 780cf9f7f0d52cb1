"""Gradient descent on a field, a batch of iterations at a time."""

import math

import numpy as np

from skw2v._runtime.threads import spans
from skw2v.sne.field import Field
from skw2v.sne.initialization import SPREAD
from skw2v.sne.schedule import Phase

#: Iterations between two checks of the cost.
BATCH = 50


class Descent:
    """The running state of a fit: iterations done and costs seen."""

    def __init__(self, field: Field, phases: tuple[Phase, Phase], tol: float) -> None:
        self.field, self._tol = field, tol
        self._late = phases[1]
        self.batches = [
            (phase, stop - start) for phase in phases for start, stop in spans(phase.n_steps, BATCH)
        ]
        self.n_steps = sum(phase.n_steps for phase in phases)
        self.n_done = 0
        self.rate = self.batches[0][0].rate
        self.costs: list[float] = []
        self._late_checks = 0

    def run_batch(self, phase: Phase, n_steps: int) -> None:
        field, n_left = self.field, n_steps
        while n_left:
            n_next = min(n_left, field.steps_per_arrangement)
            field.advance(n_next, *phase[1:])
            self._keep_in_range(phase)
            field.arrange()
            n_left -= n_next
        self.n_done += n_steps
        self.rate = phase.rate
        self._late_checks += phase is self._late
        self.costs.append(field.measure())

    @property
    def has_converged(self) -> bool:
        if self._late_checks < 2:
            return False
        # A map that has not yet grown out of its start has a flat cost too.
        has_grown = np.ptp(self.field.positions) > 0.1
        return has_grown and abs(self.costs[-2] - self.costs[-1]) < self._tol * abs(self.costs[-1])

    def finish(self) -> None:
        """Measure the final map closely, and refuse one that is worse than no map."""
        self.costs[-1] = self.field.measure(finely=True)
        # A run that is cut short may end in an overshoot that it would have recovered from.
        margin = 1 if self.n_done >= 4 * BATCH else 100
        if not self.costs[-1] < self.field.collapsed_cost() + margin:
            raise self._divergence(self.rate)

    def _keep_in_range(self, phase: Phase) -> None:
        reach = float(np.abs(self.field.points).max())
        if not reach < 1e9:
            raise self._divergence(phase.rate)
        if phase.exaggeration > 1 and 0 < reach < SPREAD / 16:
            # Exaggeration can shrink a map without end. At this size the forces are linear, so
            # enlarging it changes no shape, and saves the late phase from growing it back.
            factor = 2.0 ** round(math.log2(SPREAD / reach))
            self.field.points *= factor
            self.field.velocity *= factor

    def _divergence(self, rate: float) -> ValueError:
        return ValueError(
            f"The descent diverged at learning_rate={rate:g}. Use learning_rate='auto' or a "
            "smaller step, or lower the momentum or the exaggeration."
        )
