python_files += [
  '__init__.py',
  'datasets.py',
  'exceptions.py',
  'model_selection.py',
  'py.typed',
]

subdir('_runtime')
subdir('metrics')
subdir('sne')
subdir('text')
subdir('vectors')
subdir('word2vec')
