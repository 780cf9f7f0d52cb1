python_files += [
  '_neighbors/__init__.py',
  '_neighbors/_cpu/__init__.py',
  '_neighbors/_cpu/candidates.py',
  '_neighbors/_cpu/hashing.py',
  '_neighbors/_cpu/lists.py',
  '_neighbors/_cpu/pruned_search.py',
  '_neighbors/_cpu/searches.py',
  '_neighbors/_cpu/sparse_search.py',
  '_neighbors/approximate.py',
  '_neighbors/approximate_sparse.py',
  '_neighbors/duplicates.py',
  '_neighbors/exact.py',
  '_neighbors/index.py',
  '_neighbors/preprocessing.py',
  '_neighbors/search.py',
  '_neighbors/strongest.py',
  '_neighbors/ties.py',
]
kernels += ['_neighbors/_cpu/row_hashes.pyx', '_neighbors/_cpu/sparse_distances.pyx']
kernels += ['_neighbors/_cpu/quantized_scan.pyx', '_neighbors/_cpu/sparse_scan.pyx']
wide_kernels += ['_neighbors/_cpu/distances.pyx']
