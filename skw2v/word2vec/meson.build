python_files += ['word2vec/__init__.py']
