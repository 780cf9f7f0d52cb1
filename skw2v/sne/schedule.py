"""The steps of the descent, and what "auto" chooses for each."""

import math
from typing import Any, NamedTuple

from skw2v.sne.methods import Method

T = {
    "total": 500,
    "early": 125,
    "m1": 0.8,
    "m2": 0.9,
    "rate": 1.0,
    "grate": 0.5,
    "gtotal": 300,
    "gex": 1,
    "ex": 12,
    "clip": 5,
    "gclip": 1,
    "exdiv": 10,
}


class Phase(NamedTuple):
    n_steps: int
    rate: float
    exaggeration: float
    momentum: float
    longest_step: float


def plan_phases(
    parameters: dict[str, Any], method: Method, n_rows: int, perplexity: float
) -> tuple[Phase, Phase]:
    """Give the early and the late phase, from SNE's parameters."""

    def given(name: str, otherwise: Any) -> Any:
        return otherwise if isinstance(parameters[name], str) else parameters[name]

    n_late = (T["gtotal"] if method.gaussian else T["total"]) - T["early"]
    n_steps = given("max_iter", given("early_iter", T["early"]) + n_late)
    n_early = min(n_steps, given("early_iter", min(T["early"], n_steps // 3)))
    early = given("early_exaggeration", _early_exaggeration(method, n_rows, perplexity))
    momenta = given("momentum", (T["m1"], T["m2"]))

    def phase(n_steps: int, exaggeration: float, momentum: float) -> Phase:
        if not isinstance(parameters["learning_rate"], str):
            return Phase(n_steps, parameters["learning_rate"], exaggeration, momentum, math.inf)
        # A point's springs have a stiffness of about 4 × exaggeration / n; for asne, n times that.
        rate = (1 if method.by_row else n_rows) / (4 * max(1, exaggeration))
        if method.gaussian:
            return Phase(n_steps, rate * T["grate"], exaggeration, momentum, T["gclip"])
        return Phase(
            n_steps,
            rate * (T["rate"] if exaggeration == 1 else 1),
            exaggeration,
            momentum,
            T["clip"],
        )

    late = phase(n_steps - n_early, parameters["exaggeration"], momenta[1])
    return phase(n_early, early, momenta[0]), late


def _early_exaggeration(method: Method, n_rows: int, perplexity: float) -> float:
    if method.gaussian:
        return T["gex"]
    return min(T["ex"], max(1, n_rows / perplexity / T["exdiv"]))
