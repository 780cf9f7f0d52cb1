"""Kernels of the neighbour search."""

from typing import TYPE_CHECKING

from skw2v._runtime.dispatch import Kernels

if not TYPE_CHECKING:  # First, since the modules below import these.
    distances = Kernels(f"{__name__}.distances")
    quantized_scan = Kernels(f"{__name__}.quantized_scan")
    row_hashes = Kernels(f"{__name__}.row_hashes")
    sparse_distances = Kernels(f"{__name__}.sparse_distances")
    sparse_scan = Kernels(f"{__name__}.sparse_scan")

from skw2v._neighbors._cpu.hashing import hash_rows
from skw2v._neighbors._cpu.lists import PANEL
from skw2v._neighbors._cpu.pruned_search import PrunedSparseSearch
from skw2v._neighbors._cpu.searches import (
    WIDE,
    DenseSearch,
    InvertedFileSearch,
    centre_search,
    projector,
)
from skw2v._neighbors._cpu.sparse_search import COMMON, SparseSearch

__all__ = [
    "COMMON",
    "PANEL",
    "WIDE",
    "DenseSearch",
    "InvertedFileSearch",
    "PrunedSparseSearch",
    "SparseSearch",
    "centre_search",
    "hash_rows",
    "projector",
]
