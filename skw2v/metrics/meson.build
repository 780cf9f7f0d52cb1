python_files += ['metrics/__init__.py']
