"""Word vectors: queries, files and evaluation."""
