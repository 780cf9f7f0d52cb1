"""What a fitted SNE keeps in private, so that it can embed and add rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skw2v._neighbors.index import NeighborIndex
from skw2v._neighbors.preprocessing import Metric
from skw2v._neighbors.search import Search
from skw2v._runtime.threads import ThreadPool
from skw2v.sne._labels import Labels
from skw2v.sne._options import Options
from skw2v.sne._points import Points
from skw2v.sne._solver import FrozenSolver, Solver, make_frozen_solver


@dataclass(frozen=True, eq=False)
class FittedMap:
    """The parameters are those of the fit, which a later `set_params` does not change.

    The large parts that `transform` needs are built when a new row first asks for them, and then
    only read. So threads share them with no lock: at worst, two build the same part.
    """

    index: NeighborIndex | None
    row_hashes: NDArray | None  # in place of the index, for precomputed similarities
    first_rows: NDArray
    method: str
    dof: float
    density: float
    supervision: float
    perplexity: float  # the lowest, if there were several
    charges: NDArray  # one per point; see find_charges
    n_added: int  # the distinct rows that `partial_fit` has added since all rows last moved
    labels: Labels | None  # under supervision, for `partial_fit`
    _frozen: list[tuple[NDArray, FrozenSolver]] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, points: Points, solver: Solver, options: Options, n_added: int) -> Self:
        index, perplexity = points.index, float(np.min(points.perplexity))
        if index is not None and index.is_precomputed:
            index = replace(index, rows=None)  # A new row brings its own distances.
        charges = solver.charges[: len(points.first_rows)].copy()
        known = index, points.row_hashes, points.first_rows
        model = options.method, options.dof, options.density, options.supervision
        return cls(*(known + model), perplexity, charges, n_added, points.labels)

    @property
    def metric(self) -> Metric | None:
        return None if self.index is None else self.index.preprocessor.metric

    @cached_property
    def search(self) -> Search:
        assert self.index is not None
        return self.index.search()

    @cached_property
    def rows_by_hash(self) -> NDArray:
        assert self.row_hashes is not None
        return np.argsort(self.row_hashes, kind="stable")

    def frozen_solver(self, embedding: NDArray, threads: ThreadPool) -> FrozenSolver:
        """Return the solver for new rows. It is kept unless the user has edited the embedding."""
        for kept, solver in self._frozen:
            if np.array_equal(kept, embedding):
                return solver
        positions = embedding[self.first_rows]
        solver = make_frozen_solver(positions, self.method, self.dof, self.charges, threads)
        self._frozen[:] = [(np.array(embedding), solver)]
        return solver

    def to_builtins(self) -> dict[str, Any]:
        """Return the form that a pickle holds. A change to it needs a step in `SNE._migrate`."""
        graph = {"hashes": self.row_hashes, "first_rows": self.first_rows}
        return {
            "index": self.index and self.index.to_builtins(),
            "graph": None if self.index else graph,
            "labels": self.labels and self.labels._asdict(),
        } | {name: getattr(self, name) for name in _STORED_AS_THEY_ARE}

    @classmethod
    def from_builtins(cls, state: dict[str, Any]) -> Self:
        index = state["index"] and NeighborIndex.from_builtins(state["index"])
        hashes = None if index else state["graph"]["hashes"]
        first_rows = (state["index"] or state["graph"])["first_rows"]
        labels = state["labels"] and Labels(**state["labels"])
        others = {name: state[name] for name in _STORED_AS_THEY_ARE}
        return cls(index, hashes, first_rows, labels=labels, **others)


_STORED_AS_THEY_ARE = "method", "dof", "density", "supervision", "perplexity", "charges", "n_added"
