"""SNE on growing data: `partial_fit` beside a refit, and `transform` of one row at a time."""

from copy import deepcopy
from statistics import median
from time import perf_counter

import numpy as np
from harness import THREADS, make_parser, print_header, print_row, timed
from sklearn.neighbors import NearestNeighbors
from sne_data import components, digit_labels, points

from skw2v import SNE
from skw2v.metrics import mean_neighbor_preservation

COMMON = {"n_jobs": THREADS, "random_state": 0}


def score(X, Y):
    return mean_neighbor_preservation(X, Y, sample_size=11_000, random_state=0)


def median_move(before, after):
    """Return the old rows' median move, over the map's root mean square radius."""
    moves = np.linalg.norm(after[: len(before)] - before, axis=1)
    return np.median(moves) / np.sqrt(before.var(axis=0).sum())


def purity(Y, is_member):
    """Return the share of a class's 10 nearest points in the map that are of that class."""
    neighbors = NearestNeighbors(n_neighbors=11).fit(Y).kneighbors(Y[is_member])[1]
    return is_member[neighbors[:, 1:]].mean()


def grow(options):
    """Add a tenth more rows, of which all or half are a digit that the map has not seen."""
    X, labels = components("mnist"), digit_labels().astype(int)
    print_header(
        "rows", "new digit", "partial_fit", "refit", "share", "mnp@40", "refit's", "median move",
        "purity", "refit's",
    )  # fmt: skip
    for n_old in [10_000] if options.quick else [10_000, 60_000]:
        for digit, share in [(3, 1), (9, 0.5)]:
            n_new, n_novel = n_old // 10, int(share * n_old / 10)
            known, novel = np.flatnonzero(labels != digit), np.flatnonzero(labels == digit)
            order = np.append(known[: n_old + n_new - n_novel], novel[:n_novel])
            rows, fitted = X[order], SNE(**COMMON).fit(X[order[:n_old]])
            runs = [timed(deepcopy(fitted).partial_fit, rows[n_old:]) for _ in range(3)]
            refits = [timed(SNE(**COMMON).fit, rows) for _ in range(3)]
            times = [median(seconds for _, seconds in each) for each in (runs, refits)]
            maps = [each[0][0].embedding_ for each in (runs, refits)]
            print_row(
                f"{n_old:,} + {n_new:,}",
                f"{digit}, {share:.0%} of the new rows",
                *[f"{seconds:.2f} s" for seconds in times],
                f"{times[0] / times[1]:.2f}",
                *[f"{score(rows, Y):.3f}" for Y in maps],
                f"{median_move(fitted.embedding_, maps[0]):.1%}",
                *[f"{purity(Y, labels[order] == digit):.2f}" for Y in maps],
            )


def stream(options):
    """Grow a map threefold, by a tenth at a time."""
    X = components("mnist")
    n_rows = 2000 if options.quick else 10_000
    sne = SNE(**COMMON).fit(X[:n_rows])
    print_header("rows", "partial_fit", "refit", "mnp@40", "refit's", "median move")
    for _ in range(12):
        before, n_rows = sne.embedding_, n_rows + n_rows // 10
        _, seconds = timed(sne.partial_fit, X[len(before) : n_rows])
        refit, refit_seconds = timed(SNE(**COMMON).fit_transform, X[:n_rows])
        scores = [f"{score(X[:n_rows], Y):.3f}" for Y in (sne.embedding_, refit)]
        move = f"{median_move(before, sne.embedding_):.1%}"
        print_row(f"{n_rows:,}", f"{seconds:.2f} s", f"{refit_seconds:.2f} s", *scores, move)


def one_row(options):
    """Call `transform` on each of 300 held-out digits."""
    n_fitted = 10_000 if options.quick else 60_000
    print_header("fitted rows", "first call", "median of later calls", "95th percentile")
    for X in components("mnist"), points("mnist").astype(np.float32):
        sne, times = SNE(**COMMON).fit(X[:n_fitted]), []
        for row in X[-301:, None]:
            start = perf_counter()
            sne.transform(row)
            times.append(1000 * (perf_counter() - start))
        cells = times[0], *np.percentile(times[1:], [50, 95])
        print_row(f"{n_fitted:,} × {X.shape[1]}", *[f"{cell:.1f} ms" for cell in cells])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [grow, stream, one_row]}
    arguments = make_parser(__doc__, jobs).parse_args()
    jobs[arguments.job](arguments)
