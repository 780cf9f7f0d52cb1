"""SNE's parameters as one immutable value, and their checks."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from skw2v._neighbors.preprocessing import Metric, check_metric
from skw2v._runtime.seeds import draw_seed
from skw2v._utils.validation import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    short_repr,
)
from skw2v.sne._cpu import MAX_FAST_COMPONENTS
from skw2v.sne._methods import METHODS

Auto = Literal["auto"]
Perplexity = float | list[float]

_AUTO = ["auto"]


@dataclass(frozen=True)
class NeighborOptions:
    """The parameters that decide a row's neighbours and p(j|i). No seed is among them."""

    perplexity: Perplexity
    metric: Metric
    neighbors: str

    def __post_init__(self) -> None:
        for perplexity in _listed(self.perplexity) or [self.perplexity]:
            check_number("perplexity", perplexity, 0, open_low=True)
        check_metric(self.metric)
        check_choice("neighbors", self.neighbors, ["auto", "exact", "approximate"])


@dataclass(frozen=True)
class Options(NeighborOptions):
    """The parameters of `SNE`, checked as far as they can be without the data."""

    n_components: int
    method: str
    affinity: str
    solver: str
    init: str | ArrayLike
    keep_layout: bool
    learning_rate: float | Auto
    max_iter: int | Auto
    early_iter: int | Auto
    early_exaggeration: float | Auto
    exaggeration: float
    momentum: tuple[float, float] | Auto
    dof: float
    density: float
    supervision: float
    tol: float
    verbose: int
    seed: int  # drawn from `random_state`

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        """Read an estimator's attributes, and ignore those that are not options."""
        given = {
            field.name: parameters[field.name] for field in fields(cls) if field.name != "seed"
        }
        return cls(**given, seed=draw_seed(parameters["random_state"]))

    def rng(self, stage: str) -> np.random.Generator:
        """Return a stage's own random numbers, which no other stage's draws can shift."""
        return np.random.default_rng([self.seed, *stage.encode()])

    @property
    def is_pairwise(self) -> bool:
        return "precomputed" in (self.metric, self.affinity)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.method, str) and self.method in ("barnes_hut", "exact", "fft"):
            solver = "exact" if self.method == "exact" else "fast"
            raise ValueError(
                f"method={self.method!r} names a way to compute; pass solver={solver!r} for that. "
                f"method is the kind of map: one of {', '.join(map(repr, METHODS))}."
            )
        check_choice("method", self.method, METHODS)
        check_choice("affinity", self.affinity, ["perplexity", "precomputed"])
        check_choice("solver", self.solver, ["auto", "exact", "fast"])
        check_integer("n_components", self.n_components, 1)
        if self.solver == "fast" and self.n_components > MAX_FAST_COMPONENTS:
            raise ValueError(
                f"solver='fast' maps to at most {MAX_FAST_COMPONENTS} dimensions; for "
                f"n_components={self.n_components} use solver='exact'."
            )
        if np.ndim(self.init) == 0:
            check_choice("init", self.init, ["pca", "spca", "random", "spectral"])
        check_flag("keep_layout", self.keep_layout)
        check_number("learning_rate", self.learning_rate, 0, open_low=True, also=_AUTO)
        check_integer("max_iter", self.max_iter, 1, also=_AUTO)
        check_integer("early_iter", self.early_iter, 0, also=_AUTO)
        check_number("early_exaggeration", self.early_exaggeration, 0, open_low=True, also=_AUTO)
        check_number("exaggeration", self.exaggeration, 0, open_low=True)
        _check_momentum(self.momentum)
        check_number("dof", self.dof, 0.01, 1000)
        check_number("tol", self.tol, 0)
        check_number("supervision", self.supervision, 0, 1)
        check_number("density", self.density, 0)
        if self.density and self.affinity == "precomputed":
            raise ValueError(
                f"density={self.density} needs distances, and precomputed similarities have none. "
                "Pass the rows, or their distances with metric='precomputed'."
            )
        if self.density and METHODS[self.method].gaussian:
            raise ValueError(
                f"density={self.density} needs method='tsne' or 'wtsne'. The Gaussian kernel of "
                f"{self.method!r} holds all neighbors at one scale of distance."
            )


def _listed(value: Any) -> list[Any]:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return list(value) if is_list else []


def _check_momentum(momentum: Any) -> None:
    if isinstance(momentum, str) and momentum == "auto":
        return
    if len(_listed(momentum)) != 2:
        raise ValueError(
            f"momentum must be a pair (early, late) or 'auto'; got {short_repr(momentum)}."
        )
    for value in momentum:
        check_number("momentum", value, 0, 0.999)
