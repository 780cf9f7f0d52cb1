"""Search both estimators on a Dask cluster. It needs the extra skw2v[dask].

This cluster is two processes on this machine. For several machines, give `Client` the address of
their scheduler; each needs skw2v, and the corpus at the same path.
"""

from pathlib import Path

import joblib
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

from skw2v import SNE, LineCorpus, Word2VecTransformer
from skw2v.datasets import make_two_topic_corpus
from skw2v.metrics import make_mnp_scorer, make_separation_scorer
from skw2v.model_selection import NoSplit

try:
    from distributed import Client, LocalCluster
except ImportError as error:
    raise SystemExit(f'{error}. It comes with skw2v[dask]: run pip install ".[dask]"') from None


def search(estimator, grid, scorer, X):
    search = GridSearchCV(
        estimator, grid, scoring=scorer, cv=NoSplit(), n_jobs=-1, error_score="raise"
    ).fit(X)
    print(f"{type(estimator).__name__}: {search.best_score_:.4f} with {search.best_params_}")


def search_both(corpus, word_groups):
    search(
        Word2VecTransformer(12, random_state=0),
        {"architecture": ["skipgram", "cbow"], "window": [2, 5]},
        make_separation_scorer(word_groups),
        corpus,
    )
    search(
        SNE(random_state=0),
        {"method": ["tsne", "asne"], "perplexity": [10, 40]},
        make_mnp_scorer(),
        load_iris().data,
    )


if __name__ == "__main__":  # Each worker process imports this file.
    topics = make_two_topic_corpus()
    Path("two-topics.txt").write_text("\n".join(topics.documents))
    corpus = LineCorpus("two-topics.txt")  # Workers are sent its path, not its text.

    print("On the cluster")
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        search_both(corpus, topics.word_groups)

    print("In this process")
    with joblib.parallel_config(backend="sequential"):
        search_both(corpus, topics.word_groups)
