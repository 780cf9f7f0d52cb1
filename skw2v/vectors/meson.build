python_files += [
  'vectors/__init__.py',
  'vectors/_queries.py',
  'vectors/_spelling.py',
  'vectors/_table.py',
  'vectors/word_vectors.py',
]
