"""The convolution step of FFT interpolation: charges on a 1-D or 2-D grid, by Student's kernel."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skw2v._runtime.memory import aligned_zeros
from skw2v._runtime.threads import ThreadPool
from skw2v.sne._cpu import fft as _fft


class Convolution:
    """Keeps the kernel's spectrum for as long as the grid keeps about its size."""

    def __init__(self, dof: float, threads: ThreadPool) -> None:
        self._dof, self._threads = dof, threads
        self._key: tuple[int, int, float] | None = None

    def apply(self, nodes: NDArray, spacing: float) -> None:
        """Replace the charges at the nodes by the coefficients of the density's spline."""
        height, width = map(_padded, nodes.shape)
        if self._key != (height, width, spacing):
            self._key = height, width, spacing
            self._prepare(height, width, spacing, is_line=len(nodes) == 1)
        tiles = self._tiles[: -(-nodes.shape[1] // _fft.N_LANES)]
        counters = np.zeros((2, 16), np.int64)  # claimed and done, a cache line apart

        def work() -> None:
            line = aligned_zeros(2 * _fft.N_LANES * max(height, width))
            _fft.convolve(nodes, self._spectrum, *self._tables, tiles, line, counters)

        self._threads.run_on_each(work, at_most=1 + nodes.size // 2**13)

    def _prepare(self, height: int, width: int, spacing: float, is_line: bool) -> None:
        lanes = _fft.N_LANES
        spectrum = _kernel_spectrum(1 if is_line else height, width, spacing, self._dof)
        # Real charges need only the frequencies down to the middle; the rest mirror them.
        n_bands = height // 2 // lanes + 1
        factors = np.zeros((n_bands * lanes, width // 2 + 1), np.float32)
        factors[: height // 2 + 1] = spectrum / (height * width)
        factors[1 : height // 2] *= 2
        bands = np.ascontiguousarray(factors.reshape(n_bands, lanes, -1).transpose(0, 2, 1))
        frequencies = np.argsort(_digit_reversal(width))
        self._spectrum = aligned_zeros((n_bands, width, lanes))
        bands.take(np.minimum(frequencies, width - frequencies), 1, self._spectrum, "clip")
        self._tables = _twiddles(height), _twiddles(width), _digit_reversal(height)
        self._tiles = aligned_zeros((width // 2 // lanes + 1, n_bands, 2 * lanes**2))


def _padded(n_nodes: int) -> int:
    """Double an axis, so that the convolution does not wrap around, up to 16 × 2^a × 3^b."""
    least = (2 * n_nodes + 31) // 16
    return 16 * min(3**b << ((least - 1) // 3**b).bit_length() for b in range(4))


def _digit_reversal(length: int) -> NDArray:
    """Return where `transform` in fft.pyx leaves each frequency of a line."""
    if length == 1:
        return np.zeros(1, np.int32)
    radix = 3 if length % 3 == 0 else 4 if length % 4 == 0 else 2
    part = length // radix
    return np.add.outer(_digit_reversal(part), np.arange(0, length, part, dtype=np.int32)).ravel()


def _twiddles(length: int) -> NDArray:
    angles = -2 * np.pi * np.arange(length) / length
    return np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)


def _kernel_spectrum(height: int, width: int, spacing: float, dof: float) -> NDArray:
    """Transform the kernel, and divide out the blur of the two cubic B-splines.

    The kernel is even on both axes, so this gives one quadrant, by the cosine transform of one.
    """
    down, across = (spacing * np.arange(n // 2 + 1, dtype=np.float32) for n in (height, width))
    squares = down[:, None] ** 2 + across**2
    kernel = 1 / (1 + squares) if dof == 1 else np.exp(-dof * np.log1p(squares / dof))
    spectrum = fft.dctn(kernel, 1, axes=(0, 1) if height > 1 else 1, workers=1)
    splines = [(2 + np.cos(2 * np.pi * fft.rfftfreq(n))) / 3 for n in (height, width)]
    spectrum /= np.outer(*[spline.astype(np.float32) ** 2 for spline in splines])
    return spectrum
