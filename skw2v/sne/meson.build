python_files += [
  'sne/__init__.py',
  'sne/_affinities.py',
  'sne/_coarsening.py',
  'sne/_cpu/__init__.py',
  'sne/_cpu/fft_convolution.py',
  'sne/_cpu/fft_grid.py',
  'sne/_cpu/graph.py',
  'sne/_cpu/solver.py',
  'sne/_far_neighbors.py',
  'sne/_fitted_state.py',
  'sne/_initialization.py',
  'sne/_methods.py',
  'sne/_new_rows.py',
  'sne/_optimizer.py',
  'sne/_parameters.py',
  'sne/_pca.py',
  'sne/_random_walk.py',
  'sne/_schedule.py',
  'sne/_spectral.py',
  'sne/estimator.py',
]
kernels += ['sne/_cpu/affinities.pyx']
wide_kernels += ['sne/_cpu/fft.pyx', 'sne/_cpu/gradient_descent.pyx']
