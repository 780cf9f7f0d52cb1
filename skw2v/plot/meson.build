python_files += [
  'plot/__init__.py',
  'plot/_colors.py',
  'plot/_embedding.py',
  'plot/_extra.py',
  'plot/_fonts.py',
  'plot/_labels.py',
  'plot/_placement.py',
  'plot/_scatter.py',
]
