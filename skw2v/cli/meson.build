python_files += [
  'cli/__init__.py',
  'cli/_demo.py',
  'cli/_demo_searches.py',
  'cli/_docstrings.py',
  'cli/_main.py',
  'cli/_options.py',
  'cli/_pictures.py',
]
