"""Maps that show density, beside den-SNE and densMAP; and that use labels, beside UMAP."""

from functools import partial

import numpy as np
from harness import THREADS, data_folder, make_parser, print_header, print_row, timed
from sklearn.neighbors import KNeighborsClassifier
from sne_data import components, points
from sne_peers import COMMON, time_ours, umap

from skw2v import SNE
from skw2v.metrics import density_correlation, mean_neighbor_preservation

#: den-SNE's default repulsion, and the fastest for each size.
APPROXIMATIONS = {"fashion6k": ["barnes_hut", "qd"], "mnist6k": ["qd"], "mnist": ["fft_3k"]}


def den_sne(X, approx):
    import manifolds_rs

    manifolds_rs.set_num_threads(THREADS)
    return manifolds_rs.DensNE(approx=approx).fit_transform(X)


def dens_map(X):
    return umap(X, densmap=True, force_approximation_algorithm=True)


def unequal_blobs():
    """Return five clusters in 20 columns, whose spreads double from each to the next."""
    rng, cluster = np.random.default_rng(0), np.repeat(range(5), [600, 600, 300, 600, 900])
    return 2.0 ** cluster[:, None] * rng.normal(size=(3000, 20)) + 200 * np.eye(20)[cluster]


def print_density(name, X, our_seconds, library, Y, seconds):
    sample = {"sample_size": 10_000, "random_state": 0}
    scores = density_correlation(X, Y, **sample), mean_neighbor_preservation(X, Y, **sample)
    times = f"{seconds:.2f} s", f"{seconds / our_seconds:.1f}×"
    print_row(name, library, *times, *(f"{score:.3f}" for score in scores))


def density(options):
    """Correlate the radii of 15 neighbours in the data and the map."""
    sets = {"pbmc700": points("pbmc700"), "blobs": unequal_blobs()}
    sets |= {name: components(name) for name in APPROXIMATIONS}
    if not options.no_peers:
        dens_map(sets["mnist"][:300])  # Numba compiles on first use.
    print_header("data", "library", "time", "÷ density=1's", "correlation", "mnp@40")
    for name, rows in sets.items():
        X = rows[:: 1 + len(rows) // 300 * options.quick].astype(np.float32)
        Y, seconds = time_ours(X, density=1)
        report = partial(print_density, name, X, seconds)
        report("density=1", Y, seconds)
        report("density=0", *time_ours(X))
        if not options.no_peers and name in APPROXIMATIONS:
            for approx in APPROXIMATIONS[name]:
                report(f"den-SNE, {approx}", *timed(den_sne, X, approx))
            report("densMAP", *timed(dens_map, X))


def supervised_umap(X, y):
    from umap import UMAP

    fast = {"compatibility_layout": False, "force_approximation_algorithm": True}
    return UMAP(n_jobs=THREADS, **fast).fit(X, y)


def supervision(options):
    """Fit five sixths of the rows, and classify each row by its 5 nearest labelled ones."""
    fitters = {
        f"supervision={value}": SNE(supervision=value, **COMMON).fit for value in (0, 0.5, 1)
    }
    if not options.no_peers:
        fitters["UMAP"] = supervised_umap
        supervised_umap(components("mnist6k")[::20], np.arange(300) % 3 - 1)  # to compile it
    print_header("data", "labels", "library", "time", "labelled", "unlabelled", "new", "mnp@40")
    for name in ["fashion6k", "mnist6k"]:
        rng = np.random.default_rng(0)
        order = rng.permutation(6000)[: 600 if options.quick else None]
        X, n = components(name)[order], len(order) * 5 // 6
        true = np.load(data_folder() / "points" / f"{name}.npz")["y"].astype(int)[order]
        cases = {"all": (true, n), "a tenth": (true, n // 10), "random": (rng.permutation(true), n)}
        for case, (y, m) in cases.items():
            for library, fit in fitters.items():
                model, seconds = timed(fit, X[:n], np.where(np.arange(n) < m, y[:n], -1))
                Y = model.embedding_
                classifier = KNeighborsClassifier().fit(Y[:m], y[:m])
                scores = [
                    classifier.score(None, y[:m]),  # Each row is left out of its own vote.
                    classifier.score(Y[m:], y[m:n]) if m < n else np.nan,
                    classifier.score(model.transform(X[n:]), y[n:]),
                    mean_neighbor_preservation(X[:n], Y),
                ]
                print_row(name, case, library, f"{seconds:.2f} s", *(f"{s:.3f}" for s in scores))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [density, supervision]}
    arguments = make_parser(__doc__, jobs).parse_args()
    jobs[arguments.job](arguments)
