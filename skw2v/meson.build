python_files += [
  '__init__.py',
  'cooccurrence.py',
  'datasets.py',
  'exceptions.py',
  'model_selection.py',
  'py.typed',
]

compiled += ['_count_pairs.pyx']

subdir('_runtime')
subdir('cli')
subdir('metrics')
subdir('plot')
subdir('sne')
subdir('text')
subdir('vectors')
subdir('word2vec')
