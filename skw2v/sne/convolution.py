"""From charges on a flat grid to their density under Student's kernel, by Fourier transforms."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skw2v._runtime.memory import round_up
from skw2v._runtime.threads import Team, spans

_LINES = 64  # per task; fixed, so that the bits do not depend on the threads


class Convolution:
    """Keeps the kernel's spectrum for as long as the grid keeps about its size."""

    def __init__(self, dof: float, team: Team) -> None:
        self._dof, self._team = dof, team
        self._key: tuple[int, int, float] | None = None

    def apply(self, nodes: NDArray, spacing: float) -> None:
        """Replace the charges at the nodes by the coefficients of the density's spline."""
        height, width = map(_padded, nodes.shape)
        if self._key != (height, width, spacing):
            self._key = height, width, spacing
            self._spectrum = _kernel_spectrum(height, width, spacing, self._dof)
        spectrum = self._spectrum
        waves = np.empty((len(nodes), spectrum.shape[1]), np.complex64)

        def forward(rows: slice) -> None:
            waves[rows] = fft.rfft(nodes[rows], width, workers=1)

        def filter_columns(columns: slice) -> None:
            block = fft.fft(waves[:, columns], height, axis=0, workers=1)
            block *= spectrum[:, columns]
            waves[:, columns] = fft.ifft(block, axis=0, overwrite_x=True, workers=1)[: len(nodes)]

        def back(rows: slice) -> None:
            nodes[rows] = fft.irfft(waves[rows], width, workers=1)[:, : nodes.shape[1]]

        for stage, axis in [(forward, 0), (filter_columns, 1), (back, 0)]:
            self._team.map(stage, [slice(*span) for span in spans(waves.shape[axis], _LINES)])


def _padded(n_nodes: int) -> int:
    """Double an axis, so that no charge is felt around the back. A line has no second axis."""
    return fft.next_fast_len(round_up(2 * n_nodes + 16, 16), real=True) if n_nodes > 1 else 1


def _kernel_spectrum(height: int, width: int, spacing: float, dof: float) -> NDArray:
    """Transform the kernel, and divide out the blur of the two cubic B-splines."""
    down, across = ((spacing * n * fft.fftfreq(n)).astype(np.float32) for n in (height, width))
    kernel = np.exp(-dof * np.log1p((down[:, None] ** 2 + across**2) / dof))
    splines = [(2 + np.cos(2 * np.pi * f)) / 3 for f in (fft.fftfreq(height), fft.rfftfreq(width))]
    return (fft.rfft2(kernel, workers=1).real / np.outer(*splines) ** 2).astype(np.float32)
