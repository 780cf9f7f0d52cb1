python_files += ['text/__init__.py']
