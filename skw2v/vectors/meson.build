python_files += ['vectors/__init__.py']
