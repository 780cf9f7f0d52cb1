"""The steps of the descent, and what "auto" chooses for each."""

import math
from typing import Any, NamedTuple

from skw2v.sne.methods import Method

EARLY_STEPS, LATE_STEPS = 125, 375
MOMENTA = 0.8, 0.9


class Phase(NamedTuple):
    n_steps: int
    rate: float
    exaggeration: float
    momentum: float
    longest_step: float

    @property
    def is_automatic(self) -> bool:
        return self.longest_step < math.inf


def _choose_exaggeration(method: Method, n_neighborhoods: float) -> float:
    # A large map needs a strong pull, or its clusters form in pieces. The same pull flattens a
    # smaller one without clear clusters, such as a map of words, into a line.
    wanted = 4 if method.gaussian else min(12, max(2, math.sqrt(n_neighborhoods / 20)))
    # Where a neighbourhood is much of the data, any pull would gather all of it to one point.
    return min(wanted, max(1, n_neighborhoods / 10))


def plan_phases(
    parameters: dict[str, Any], method: Method, n_rows: int, perplexity: float
) -> tuple[Phase, Phase]:
    """Give the early and the late phase, from SNE's parameters."""

    def given(name: str, otherwise: Any) -> Any:
        return otherwise if isinstance(parameters[name], str) else parameters[name]

    def phase(n_steps: int, exaggeration: float, momentum: float) -> Phase:
        if not isinstance(parameters["learning_rate"], str):
            return Phase(n_steps, parameters["learning_rate"], exaggeration, momentum, math.inf)
        # A point's springs have a stiffness of about 4 × exaggeration / n; for asne, n times that.
        rate = (1 if method.by_row else n_rows) / (4 * max(1, exaggeration))
        if method.gaussian:  # These springs never slacken, so an overshoot would feed itself.
            return Phase(n_steps, rate / 2, exaggeration, momentum, longest_step=1)
        return Phase(n_steps, rate, exaggeration, momentum, longest_step=5)

    n_steps = int(given("max_iter", int(given("early_iter", EARLY_STEPS)) + LATE_STEPS))
    n_early = min(n_steps, int(given("early_iter", min(EARLY_STEPS, n_steps // 3))))
    bearable = _choose_exaggeration(method, n_rows / perplexity)
    early_momentum, late_momentum = given("momentum", MOMENTA)
    return (
        phase(n_early, given("early_exaggeration", bearable), early_momentum),
        phase(n_steps - n_early, parameters["exaggeration"], late_momentum),
    )
