python_files += [
  'vectors/__init__.py',
  'vectors/_alignment.py',
  'vectors/_evaluation_files.py',
  'vectors/_mistakes.py',
  'vectors/_native_format.py',
  'vectors/_queries.py',
  'vectors/_search.py',
  'vectors/_spelling.py',
  'vectors/_streams.py',
  'vectors/_table.py',
  'vectors/_transport.py',
  'vectors/_word2vec_reader.py',
  'vectors/_word2vec_writer.py',
  'vectors/evaluation.py',
  'vectors/word_vectors.py',
]
compiled += ['vectors/_records.pyx']
kernels += ['vectors/_ranking.pyx']
