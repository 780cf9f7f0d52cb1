"""SNE beside other t-SNE libraries and the published scores. Times are of the whole fit."""

import multiprocessing
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import make_parser, peak_megabytes, print_header, print_row, timed
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sne_data import (
    branching_paths,
    components,
    digit_labels,
    news_tf_idf,
    news_topics,
    points,
    shifted_digits,
    swiss_roll,
    word_vectors,
)
from sne_peers import COMMON, PEERS, fit_open_tsne, ours, time_ours

from skw2v import SNE
from skw2v.metrics import mean_neighbor_preservation

METHODS = ["tsne", "wtsne", "asne", "ssne"]

# From James Melville's comparison of the four methods: learning rate, iterations, and mnp@40.
SCHEDULES = {"tsne": (100, 1000), "wtsne": (500, 1000), "asne": (0.1, 2000), "ssne": (10, 2000)}
PUBLISHED = {
    "iris": [0.9090, 0.8912, 0.9363, 0.9260],
    "s1k": [0.4688, 0.4530, 0.3442, 0.3398],
    "oli": [0.5189, 0.5156, 0.4998, 0.4923],
    "frey": [0.5820, 0.5664, 0.4971, 0.4918],
    "coil20": [0.7402, 0.7236, 0.6849, 0.6804],
    "mnist6k": [0.4342, 0.4304, 0.2705, 0.2672],
    "fashion6k": [0.4799, 0.4677, 0.3818, 0.3780],
}


def compare(options, cases, dofs=(), **settings):
    """Print a row for our t-SNE, also at other `dofs`, and its peers, on (name, rows, peers)."""
    print_header("data", "library", "time", "times ours", "mnp@40")
    for name, X, peers in cases:
        Y, our_seconds = time_ours(X, **settings)
        results = {"skw2v": (Y, our_seconds)}
        results |= {f"skw2v, dof={dof}": time_ours(X, dof=dof, **settings) for dof in dofs}
        for peer in [] if options.no_peers else peers:
            results[peer] = timed(PEERS[peer], X, **settings)
        for library, (Y, seconds) in results.items():
            score = mean_neighbor_preservation(X, Y, metric=settings.get("metric", "euclidean"))
            data, ratio = f"{name}, {X.shape[0]:,} rows", f"{seconds / our_seconds:.1f}×"
            print_row(data, library, f"{seconds:.2f} s", ratio, f"{score:.4f}")


def small(options):
    """The size of a search's fits."""
    sets = [("MNIST", components("mnist")[:700]), ("PBMC", points("pbmc700"))]
    if not options.quick:
        sets += [("MNIST", components("mnist")[:2000]), ("Frey", components("frey"))]
    compare(options, [(name, X, ["openTSNE", "scikit-learn"]) for name, X in sets])


def medium(options):
    X = components("mnist")[: 1000 if options.quick else 10_000]
    compare(options, [("MNIST", X, ["openTSNE", "openTSNE, Barnes-Hut", "scikit-learn"])])


def fastest(options):
    """The fastest peers. Intel's is built for x86-64 alone."""
    X, peers = components("mnist"), ["scikit-learn-intelex", "manifolds-rs"]
    for peer in [] if options.no_peers else peers:
        PEERS[peer](X[:500])  # so that no fit is charged for loading it
    sizes = [2000] if options.quick else [10_000, len(X)]
    compare(options, [("MNIST", X[:n_rows], peers) for n_rows in sizes])


def other(options):
    """Other kinds of data, at the size of `medium`."""
    n_rows = 1000 if options.quick else 10_000
    sets = [("word vectors", word_vectors(n_rows)), ("news topics", news_topics(n_rows))]
    compare(options, [(name, X, ["openTSNE"]) for name, X in sets])


def large(options):
    X = components("mnist")[: 3000 if options.quick else None]
    compare(options, [("MNIST", X, ["openTSNE"])])


def volume(options):
    """In 3-D, scikit-learn's kernel is (1 + d²/2)^−1.5, which is dof=1.5 on another scale."""
    X = components("mnist")[: 1000 if options.quick else 10_000]
    compare(options, [("MNIST", X, ["scikit-learn"])], dofs=[1.5, 2], n_components=3)


def sparse(options):
    X = news_tf_idf()[: 1000 if options.quick else None]
    compare(options, [("AG News", X, ["openTSNE"])], metric="cosine")


def count_pieces(Y):
    return connected_components(kneighbors_graph(np.asarray(Y), 30), directed=False)[0]


def tears(options):
    """Count the components of each map's 30-neighbour graph, over six data sets and seeds."""
    fitters = {"skw2v": ours, 'skw2v, init="spectral"': partial(ours, init="spectral")}
    if not options.no_peers:
        fitters["openTSNE"] = fit_open_tsne
    print_header("data", *fitters)
    totals = np.zeros(len(fitters), int)
    for name, make in [("branching paths", branching_paths), ("Swiss roll", swiss_roll)]:
        for n_rows in [1000] if options.quick else [1000, 4000, 20_000]:
            counts = [
                sum(count_pieces(fit(make(n_rows, seed), random_state=seed)) for seed in range(6))
                for fit in fitters.values()
            ]
            print_row(f"{name}, {n_rows:,} rows", *counts)
            totals += counts
    print_row("in all", *totals)


def methods(options):
    X = components("mnist")[: 10_000 if options.quick else None]
    print_header("method", "time", "times tsne's", "mnp@40")
    results = {method: time_ours(X, method=method) for method in METHODS}
    for method, (Y, seconds) in results.items():
        ratio, score = seconds / results["tsne"][1], mean_neighbor_preservation(X, Y)
        print_row(method, f"{seconds:.2f} s", f"{ratio:.2f}×", f"{score:.4f}")


def solvers(options):
    print_header("data", "method", "exact time", "fast time", "exact mnp@40", "fast mnp@40")
    sets = {name: (points(name), 2) for name in ["s1k" if options.quick else "mnist6k"]}
    for dims in 5, 20:
        sets[f"{dims}-D"] = components("mnist")[: 1000 if options.quick else 2500], dims
    for name, (X, dims) in sets.items():
        for method in METHODS:
            fit = partial(ours, X, method=method, n_components=dims)
            runs = [timed(fit, solver=solver) for solver in ("exact", "fast")]
            scores = [f"{mean_neighbor_preservation(X, Y):.4f}" for Y, _ in runs]
            print_row(name, method, *[f"{seconds:.2f} s" for _, seconds in runs], *scores)


def published(options):
    """Each cell is our score, and how far it lies from the published one."""
    settings = {"perplexity": 40, "solver": "exact", "init": "spca", "tol": 0}
    settings |= {"early_iter": 250, "early_exaggeration": 1, "momentum": (0.5, 0.8)}
    print_header("data", *METHODS)
    for name in list(PUBLISHED)[: 3 if options.quick else None]:
        X, cells = points(name), []
        for method, expected in zip(METHODS, PUBLISHED[name], strict=True):
            rate, max_iter = SCHEDULES[method]
            Y = ours(X, method=method, learning_rate=rate, max_iter=max_iter, **settings)
            score = mean_neighbor_preservation(X, Y, include_self=True)
            cells.append(f"{score:.4f} ({score - expected:+.4f})")
        print_row(name, *cells)


def _fit_alone(path, method):
    X = np.load(path)
    Y, seconds = timed(ours, X, method=method)
    peak = peak_megabytes()
    return seconds, peak, *timed(mean_neighbor_preservation, X, Y, sample_size=5000, random_state=0)


def million(options):
    """Each fit has a process of its own, whose peak includes Python and the rows."""
    sizes = [5000, 50_000] if options.quick else [100_000, 1_000_000]
    X, times = shifted_digits(sizes[-1]), []
    print_header("rows", "time", "times the first", "peak memory", "mnp@40", "time to score")
    for n_rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder) / "rows.npy", X[:n_rows])
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak, score, scoring = pool.apply(_fit_alone, (path, options.method))
        times.append(seconds)
        cells = f"{seconds:.1f} s", f"{seconds / times[0]:.1f}×", f"{peak:,.0f} MB"
        print_row(f"{n_rows:,}", *cells, f"{score:.4f}", f"{scoring:.1f} s")


def transform(options):
    """Embed held-out digits, and label each by its 10 nearest training points in the map."""
    n_fitted, n_new = (3000, 1000) if options.quick else (60_000, 10_000)
    X, labels = components("mnist"), digit_labels()
    fitters = {"skw2v": SNE(**COMMON).fit}
    if not options.no_peers:
        fitters["openTSNE"] = fit_open_tsne
    print_header("library", "fit", "transform", "10-neighbour accuracy")
    for library, fit in fitters.items():
        model, fit_seconds = timed(fit, X[:n_fitted])
        embedded, seconds = timed(model.transform, X[-n_new:])
        fitted = np.asarray(getattr(model, "embedding_", model))
        classifier = KNeighborsClassifier(10).fit(fitted, labels[:n_fitted])
        accuracy = classifier.score(np.asarray(embedded), labels[-n_new:])
        print_row(library, f"{fit_seconds:.1f} s", f"{seconds:.2f} s", f"{accuracy:.4f}")


if __name__ == "__main__":
    jobs = [fastest, small, medium, other, large, volume, sparse, transform, tears]
    jobs += [methods, solvers, published, million]  # These have no peer.
    jobs = {job.__name__: job for job in jobs}
    parser = make_parser(__doc__, jobs)
    parser.add_argument("--method", choices=METHODS, default="tsne", help="for the million job")
    arguments = parser.parse_args()
    if not arguments.no_peers:
        import_module("openTSNE")  # now, so that no fit is charged for it
    jobs[arguments.job](arguments)
