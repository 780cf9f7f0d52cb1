python_files += [
  'word2vec/__init__.py',
  'word2vec/_collapse.py',
  'word2vec/_cpu/__init__.py',
  'word2vec/_defaults.py',
  'word2vec/_embeddings.py',
  'word2vec/_fine_tuning.py',
  'word2vec/_fitted_state.py',
  'word2vec/_huffman.py',
  'word2vec/_noise.py',
  'word2vec/_parameters.py',
  'word2vec/_partitions.py',
  'word2vec/_plan.py',
  'word2vec/_prediction.py',
  'word2vec/_rounds.py',
  'word2vec/_stream_owner.py',
  'word2vec/_streaming.py',
  'word2vec/_subsampling.py',
  'word2vec/_subwords.py',
  'word2vec/_trainer.py',
  'word2vec/estimator.py',
]
compiled += [
  'word2vec/_cpu/alias_table.pyx',
  'word2vec/_cpu/huffman_tree.pyx',
  'word2vec/_cpu/partitions.pyx',
  'word2vec/_cpu/subsampling.pyx',
]
wide_kernels += ['word2vec/_cpu/subwords.pyx', 'word2vec/_cpu/train.pyx']
