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
