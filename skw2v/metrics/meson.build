python_files += ['metrics/__init__.py']
python_files += [
  'metrics/_separation.py',
  'metrics/_separation_scorer.py',
  'metrics/_steps.py',
]
