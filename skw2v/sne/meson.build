python_files += ['sne/__init__.py']
