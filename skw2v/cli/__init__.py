"""The `skw2v` command."""

from skw2v.cli._main import main

__all__ = ["main"]
