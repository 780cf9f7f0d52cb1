"""Maps whose time goes to the neighbour search: sparse rows, and a list of perplexities."""

from functools import partial
from itertools import islice

import numpy as np
from harness import (
    THREADS,
    data_folder,
    load_test_support,
    make_parser,
    print_header,
    print_row,
    timed,
)
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sne_data import components

from skw2v import SNE, LineCorpus
from skw2v._neighbors.exact import exact_search
from skw2v._neighbors.index import build_index, calibrate
from skw2v._runtime.threads import ThreadPool, spans
from skw2v.metrics import mean_neighbor_preservation, triplet_accuracy

COMMON = {"n_jobs": THREADS, "random_state": 0}


def wikipedia_tf_idf(n_rows):
    """Return the TF-IDF rows of Wikipedia paragraphs, stop words included."""
    paragraphs = islice(LineCorpus(data_folder() / "text" / "enwiki17m.txt.xz"), n_rows)
    return TfidfVectorizer(min_df=2).fit_transform(paragraphs)


def fit_umap(X):
    """UMAP has no seed here, since one would hold it to a single thread."""
    from umap import UMAP

    return UMAP(metric="cosine", compatibility_layout=False, n_jobs=THREADS).fit_transform(X)


def tf_idf(options):
    """Beside UMAP."""
    X, peers = wikipedia_tf_idf(20_000 if options.quick else 100_000), {}
    if not options.no_peers:
        fit_umap(X[:5000])  # Enough rows to compile its approximate search too.
        peers["UMAP"] = fit_umap
    compare_on_text(X, peers)


def tf_idf_exact(options):
    """Beside our exact search."""
    X = wikipedia_tf_idf(20_000 if options.quick else 100_000)
    exact = SNE(metric="cosine", neighbors="exact", **COMMON)
    compare_on_text(X, {'skw2v, `neighbors="exact"`': exact.fit_transform})


def compare_on_text(X, others):
    fitters = {"skw2v": SNE(metric="cosine", **COMMON).fit_transform} | others
    print_header("library", "time", "times ours", "mnp@40")
    times = []
    for library, fit in fitters.items():
        Y, seconds = timed(fit, X)
        times.append(seconds)
        score = mean_neighbor_preservation(X, Y, metric="cosine", sample_size=5000, random_state=0)
        print_row(library, f"{seconds:.1f} s", f"{seconds / times[0]:.1f}×", f"{score:.4f}")


def perplexities(options):
    """Layout is Spearman's correlation between the distances of random pairs in data and map."""
    cases = {
        "30": {},
        "[30, 300]": {"perplexity": [30, 300]},
        '[30, 300], `neighbors="exact"`': {"perplexity": [30, 300], "neighbors": "exact"},
    }
    print_header("rows", "perplexity", "time", "times 30's", "mnp@40", "triplet accuracy", "layout")
    for n_rows in [10_000] if options.quick else [10_000, 70_000]:
        X, times = components("mnist")[:n_rows], []
        first, second = np.random.default_rng(0).integers(n_rows, size=(2, 100_000))
        for name, settings in cases.items():
            Y, seconds = timed(SNE(**COMMON, **settings).fit_transform, X)
            times.append(seconds)
            layout = spearmanr(*(np.linalg.norm(A[first] - A[second], axis=1) for A in (X, Y)))[0]
            scores = f"{mean_neighbor_preservation(X, Y):.4f}", f"{triplet_accuracy(X, Y):.3f}"
            cells = f"{seconds:.2f} s", f"{seconds / times[0]:.1f}×"
            print_row(f"{n_rows:,}", name, *cells, *scores, f"{layout:.3f}")


def find_distances(search, index, points):
    def find(span):
        batch = points[slice(*span)]
        return search.nearest(index.rows[batch], 90, batch, index.tie_keys(batch))[1]

    return np.vstack([find(span) for span in spans(len(points), search.batch_size)])


def recall(options):
    """The share of their 30 nearest rows that 1,000 rows find, on the mean and at the worst 1%."""
    n_rows, rng = 20_000 if options.quick else 200_000, np.random.default_rng(0)
    cases = [("Wikipedia", wikipedia_tf_idf, "cosine"), ("Wikipedia", wikipedia_tf_idf, "jaccard")]
    for make, metric in load_test_support("sparse_rows").HARD_ROWS:
        cases.append((make.__name__.replace("_", " "), partial(make, rng=rng), metric))
    print_header("rows", "metric", "search chosen", "exact time ÷ its", "recall", "1st percentile")
    for name, make, metric in cases:
        with ThreadPool(THREADS) as threads:
            index = calibrate(build_index(make(n_rows), metric, threads), 90, threads)
        if not index.is_approximate:
            print_row(name, metric, "exact", "", "", "")
            continue
        points = rng.choice(len(index.first_rows), 1000, replace=False)
        exact = exact_search(index.preprocessor, index.rows)
        true, exact_seconds = timed(find_distances, exact, index, points)
        found, seconds = timed(find_distances, index.search(), index, points)
        recalls = (found[:, :30] <= 1.0001 * true[:, 29:30]).mean(axis=1)
        cells = f"{recalls.mean():.3f}", f"{np.percentile(recalls, 1):.2f}"
        print_row(name, metric, "approximate", f"{exact_seconds / seconds:.1f}×", *cells)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [tf_idf, tf_idf_exact, perplexities, recall]}
    arguments = make_parser(__doc__, jobs).parse_args()
    jobs[arguments.job](arguments)
