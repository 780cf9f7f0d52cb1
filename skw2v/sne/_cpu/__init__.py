"""The CPU back end of SNE: kernels, and the arrays that they work on.

- the perplexity search and symmetrisation: affinities.pyx, called by graph.py
- the output kernels: output_kernels.pxi
- the gradient of each method, and the KL divergence: gradient.pxi and solver.py
- its sums: exact_forces.pxi, or attraction.pxi with barnes_hut.pxi or fft_interpolation.pxi
- the same above three dimensions: sampled_forces.pxi and importance_sampling.pxi
- the sample of P's edges for rough iterations: sample_edges.pyx, called by sparsification.py
- momentum and gains: momentum.pxi
- the warp towards the initial layout: warp.pyx
- new rows: new_rows.pxi

The .pxi files are parts of gradient_descent.pyx.
"""

from typing import TYPE_CHECKING

from skw2v._runtime.dispatch import Kernels

if not TYPE_CHECKING:  # First, since the modules below import these.
    affinities = Kernels(f"{__name__}.affinities")
    fft = Kernels(f"{__name__}.fft")
    gradient_descent = Kernels(f"{__name__}.gradient_descent")
    sample_edges = Kernels(f"{__name__}.sample_edges")
    warp = Kernels(f"{__name__}.warp")

from skw2v.sne._cpu.graph import GROUP, NeighborGraph, search_perplexity
from skw2v.sne._cpu.solver import MAX_FAST_COMPONENTS, MAX_TREE_COMPONENTS, CpuSolver
from skw2v.sne._cpu.sparsification import Edges, can_sparsify, sparsify

__all__ = [
    "GROUP",
    "MAX_FAST_COMPONENTS",
    "MAX_TREE_COMPONENTS",
    "CpuSolver",
    "Edges",
    "NeighborGraph",
    "can_sparsify",
    "search_perplexity",
    "sparsify",
]
