python_files += [
  'text/__init__.py',
  'text/base.py',
  'text/corpus.py',
  'text/documents.py',
  'text/id_store.py',
  'text/line_corpus.py',
  'text/pooler.py',
  'text/pooling.py',
  'text/tokenizer.py',
  'text/vocabulary.py',
]
compiled += ['text/_encode.pyx']
kernels += ['text/_pool.pyx']
