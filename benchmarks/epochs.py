"""How near epochs="auto" comes to the best fixed number of epochs."""

import argparse
import warnings
from functools import partial

import numpy as np
from hard_data import HARD_CORPORA
from harness import THREADS, print_header, print_row
from sklearn.neighbors import NearestNeighbors
from word2vec import ALGORITHMS
from word2vec_data import Corpus, hard_corpora, labelled_texts, wikipedia

from skw2v import DocumentPooler, Word2VecTransformer
from skw2v.exceptions import CollapsedEmbeddingWarning

SMALL, LARGE = (1, 2, 4, 8, 16, 32), (5, 10, 20)


def long_tail():
    corpus = hard_corpora.long_tail(np.random.default_rng(2), 20)
    return Corpus(corpus.documents, lambda vectors: {"own": corpus.score(vectors)})


def topics(name):
    """Score by the share of a document's 10 nearest that have its topic."""
    texts, labels = labelled_texts(name)
    labels = np.array(labels)

    def score(vectors):
        rows = DocumentPooler(vectors, normalize=True).fit_transform(texts)
        nearest = NearestNeighbors(n_neighbors=10).fit(rows).kneighbors(return_distance=False)
        return {"purity": np.mean(labels[nearest] == labels[:, None])}

    return Corpus(texts, score)


CORPORA = {
    "long_tail": (long_tail, SMALL),
    **{
        name: (HARD_CORPORA[name], SMALL)
        for name in ("sessions", "baskets", "walks", "duplicates", "repeated_messages")
    },
    **{name: (partial(topics, name), SMALL) for name in ("ag_news", "r8", "sms_spam")},
    "wikipedia-1m": (partial(wikipedia, stop=12_000), (8, 16, 32)),
    "wikipedia-4m": (partial(wikipedia, stop=50_000), LARGE),
    "wikipedia-17m": (wikipedia, LARGE),
}


def cell(corpus, algorithm, choices, n_jobs):
    """Give the last of the corpus's scores and the epochs, for "auto" and for the best choice."""
    found, (architecture, objective) = [], algorithm.split("-")
    for epochs in ("auto", *choices):
        model = Word2VecTransformer(epochs=epochs, n_jobs=n_jobs, random_state=0)
        model.set_params(architecture=architecture, objective=objective).fit(corpus.documents)
        found.append(([*corpus.score(model.word_vectors_).values()][-1], model.epochs_))
    return " / ".join(f"{score:.3f} ({epochs})" for score, epochs in (found[0], max(found[1:])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    parser.add_argument("--jobs", type=int, default=THREADS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", CollapsedEmbeddingWarning)
    print_header("corpus", *options.algorithms)
    for name in options.corpora:
        load, choices = CORPORA[name]
        corpus = load()
        print_row(name, *(cell(corpus, each, choices, options.jobs) for each in options.algorithms))
