python_files += [
  'word2vec/__init__.py',
  'word2vec/collapse.py',
  'word2vec/defaults.py',
  'word2vec/estimator.py',
  'word2vec/huffman.py',
  'word2vec/plan.py',
  'word2vec/prediction.py',
  'word2vec/rounds.py',
  'word2vec/sampler.py',
  'word2vec/trainer.py',
]
compiled += ['word2vec/_prepare.pyx']
wide_kernels += ['word2vec/_train.pyx']
