# Modules are built in one folder, so no two .pyx files may have the same name.

# Built once.
compiled = [
  '_runtime/cpu_features.pyx',
  '_runtime/permutation.pyx',
  'cooccurrence/_cpu/count_pairs.pyx',
  'graphs/_cpu/walks.pyx',
  'text/_cpu/encode.pyx',
  'text/_cpu/pairs.pyx',
  'vectors/_cpu/ngrams.pyx',
  'vectors/_io/word2vec_records.pyx',
  'word2vec/_cpu/alias_table.pyx',
  'word2vec/_cpu/huffman_tree.pyx',
  'word2vec/_cpu/partitions.pyx',
  'word2vec/_cpu/subsampling.pyx',
]

# Built once per instruction set up to AVX2. _runtime/dispatch.py chooses.
kernels = [
  '_neighbors/_cpu/quantized_scan.pyx',
  '_neighbors/_cpu/row_hashes.pyx',
  '_neighbors/_cpu/sparse_distances.pyx',
  '_neighbors/_cpu/sparse_scan.pyx',
  'sne/_cpu/affinities.pyx',
  'sne/_cpu/sample_edges.pyx',
  'sne/_cpu/warp.pyx',
  'text/_cpu/pool.pyx',
  'vectors/_cpu/top_k.pyx',
]

# Built for AVX-512 too.
wide_kernels = [
  '_neighbors/_cpu/distances.pyx',
  'sne/_cpu/fft.pyx',
  'sne/_cpu/gradient_descent.pyx',
  'word2vec/_cpu/subwords.pyx',
  'word2vec/_cpu/train.pyx',
]
