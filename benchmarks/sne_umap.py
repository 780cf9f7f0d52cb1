"""SNE beside UMAP and PaCMAP: wide rows, reducing before clustering, and the layout of a map."""

import numpy as np
from harness import THREADS, make_parser, print_header, print_row, timed
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_mutual_info_score
from sne_data import components, digit_labels, paragraph_embeddings, points
from sne_peers import ours, pacmap, time_ours, umap

from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.index import build_approximate, build_index, calibrate
from skw2v._runtime.threads import ThreadPool
from skw2v.metrics import mean_neighbor_preservation, triplet_accuracy

SETS = ["iris", "oli", "pbmc700", "s1k", "coil20", "frey", "mnist6k", "fashion6k", "mnist"]
#: HDBSCAN takes quadratic time, so it clusters this many rows of each map.
CLUSTERED_ROWS = 10_000


def recall(X, metric):
    """Return the share of their 90 nearest rows that 1,000 rows find in the approximate search."""
    with ThreadPool(THREADS) as threads:
        index = calibrate(build_approximate(build_index(X, metric, threads), threads), 90, threads)
    own = np.random.default_rng(0).permutation(len(index.rows))[:1000]
    searches = index.search(), exact_search(index.preprocessor, index.rows)
    found, true = (search.nearest(index.rows[own], 90, own)[1] for search in searches)
    return np.mean(found <= (1 + 1e-5) * true[:, -1:])


def compare(options, cases, metric="euclidean"):
    print_header("data", "library", "time", "times ours", "mnp@40", "recall of neighbours")
    for name, X in cases.items():
        results = {"skw2v": (*time_ours(X, metric=metric), f"{recall(X, metric):.3f}")}
        if not options.no_peers:
            umap(X[:5000], metric=metric)  # Numba compiles on first use.
            results["UMAP"] = *timed(umap, X, metric=metric), ""
        for library, (Y, seconds, found) in results.items():
            score = mean_neighbor_preservation(
                X, Y, metric=metric, sample_size=2000, random_state=0
            )
            times = f"{seconds:.2f} s", f"{seconds / results['skw2v'][1]:.1f}×"
            print_row(f"{name}, {len(X):,} × {X.shape[1]}", library, *times, f"{score:.4f}", found)


def digits(options):
    """Map MNIST from 50 principal components, and from its pixels."""
    rows = slice(5000 if options.quick else None)
    pixels = points("mnist")[rows].astype(np.float32)
    compare(options, {"components": components("mnist")[rows], "pixels": pixels})


def embeddings(options):
    """Map text embeddings under the cosine. Their variance is spread over many axes."""
    if options.rows:
        cases = {options.rows: np.load(options.rows).astype(np.float32)}
    else:
        cases = {"paragraphs": paragraph_embeddings(5000 if options.quick else 70_000)}
    compare(options, cases, "cosine")


def clustering(options):
    """Reduce MNIST to five dimensions, and cluster the result."""
    X = components("mnist")[: 5000 if options.quick else None]
    labels = digit_labels()[: min(len(X), CLUSTERED_ROWS)]
    results = {}
    for settings in [{}, {"dof": 1.1}, {"dof": 2}]:
        name = ", ".join(["skw2v"] + [f"{key}={value}" for key, value in settings.items()])
        results[name] = time_ours(X, n_components=5, **settings)
    if not options.no_peers:
        umap(X[:5000], n_components=5, min_dist=0)  # Numba compiles on first use.
        runs = [timed(umap, X, n_components=5, min_dist=0) for _ in range(2)]
        results["UMAP, min_dist=0"] = min(runs, key=lambda run: run[1])
    print_header("library", "time", "last row's ÷ this", "mnp@40", "clusters", "noise", "AMI")
    *_, (_, last_seconds) = results.values()
    for name, (Y, seconds) in results.items():
        score = mean_neighbor_preservation(X, Y, sample_size=5000, random_state=0)
        clusterer = HDBSCAN(len(labels) // 100, min_samples=10, copy=True)
        found = clusterer.fit_predict(Y[: len(labels)])
        times = f"{seconds:.2f} s", f"{last_seconds / seconds:.2f}×"
        agreement = f"{np.mean(found < 0):.1%}", f"{adjusted_mutual_info_score(labels, found):.3f}"
        print_row(name, *times, f"{score:.4f}", found.max() + 1, *agreement)


def layout(options):
    """Each cell is triplet accuracy and mnp@40: means of three maps, or one of MNIST's."""
    fitters = {
        "skw2v": lambda X, seed: ours(X, random_state=seed),
        "keep_layout=False": lambda X, seed: ours(X, keep_layout=False, random_state=seed),
    }
    if not options.no_peers:
        # On a small set, UMAP's exact search takes far longer than its approximate one.
        fitters["UMAP"] = lambda X, seed: umap(X, force_approximation_algorithm=True)
        fitters["PaCMAP"] = lambda X, seed: pacmap(X)
    print_header("data", *fitters)
    for name in SETS[: 4 if options.quick else None]:
        X = components(name) if points(name).shape[1] > 50 else points(name).astype(np.float32)
        cells = []
        for fit in fitters.values():
            maps = [fit(X, seed) for seed in range(1 if name == "mnist" else 3)]
            accuracy = np.mean([triplet_accuracy(X, Y) for Y in maps])
            sample = {"sample_size": min(len(X), 5000), "random_state": 0}
            score = np.mean([mean_neighbor_preservation(X, Y, **sample) for Y in maps])
            cells.append(f"{accuracy:.3f}, {score:.3f}")
        print_row(name, *cells)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [digits, embeddings, clustering, layout]}
    parser = make_parser(__doc__, jobs)
    parser.add_argument("--rows", help="a .npy file of your own, for the embeddings job")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
