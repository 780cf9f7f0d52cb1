"""How the benchmarks of maps call each library. A peer is imported only when it is asked for."""

from statistics import median

from harness import THREADS, timed
from sklearn.manifold import TSNE

from skw2v import SNE

COMMON = {"n_jobs": THREADS, "random_state": 0}


def ours(X, **settings):
    return SNE(**COMMON | settings).fit_transform(X)


def time_ours(X, **settings):
    """Return the map and the median time of three fits."""
    runs = [timed(ours, X, **settings) for _ in range(3)]
    return runs[0][0], median(seconds for _, seconds in runs)


def fit_open_tsne(X, **settings):
    import openTSNE

    return openTSNE.TSNE(**COMMON | settings).fit(X)


def intelex(X, **settings):
    from sklearnex.manifold import TSNE

    return TSNE(**COMMON | settings).fit_transform(X)


def manifolds(X, **settings):
    import manifolds_rs

    manifolds_rs.set_num_threads(THREADS)
    return manifolds_rs.TSNE(approx="fft_3k", **settings).fit_transform(X)


def umap(X, **settings):
    """Run UMAP's faster mode. It has no seed, because one would hold it to a single thread."""
    import rinnd  # noqa: F401  (Without it, UMAP silently takes a slower neighbour search.)
    from umap import UMAP

    return UMAP(compatibility_layout=False, n_jobs=THREADS, **settings).fit_transform(X)


def pacmap(X):
    from pacmap import PaCMAP

    return PaCMAP().fit_transform(X)


PEERS = {
    "openTSNE": fit_open_tsne,
    "openTSNE, Barnes-Hut": lambda X, **more: fit_open_tsne(
        X, negative_gradient_method="bh", **more
    ),
    "scikit-learn": lambda X, **more: TSNE(**COMMON, **more).fit_transform(X),
    "scikit-learn-intelex": intelex,
    "manifolds-rs": manifolds,
}
