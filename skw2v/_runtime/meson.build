python_files += [
  '_runtime/__init__.py',
  '_runtime/dispatch.py',
  '_runtime/files.py',
  '_runtime/memory.py',
  '_runtime/progress.py',
  '_runtime/public.py',
  '_runtime/seeds.py',
  '_runtime/threads.py',
  '_runtime/validation.py',
]
compiled += ['_runtime/_cpu.pyx']
