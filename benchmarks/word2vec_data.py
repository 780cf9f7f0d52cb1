"""The corpora of the word2vec benchmarks, each with a way to score vectors trained on it."""

import gzip
import json
import lzma
import sys
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from harness import data_folder, load_test_support
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from skw2v import DocumentPooler
from skw2v.metrics import separation_auc

hard_corpora = load_test_support("hard_corpora")
PAIR_FILES = {"WordSim": "wordsim353.tsv", "SimLex": "simlex999.txt", "MEN": "men3000.tsv"}


class Corpus(NamedTuple):
    documents: list[list[str]]
    score: Callable  # from WordVectors to a mapping of names to scores


def word_scores(vectors):
    folder = data_folder() / "words"
    analogies = vectors.evaluate_analogies(folder / "questions-words.txt", restrict_vocab=30_000)
    scores = {
        name: vectors.evaluate_pairs(folder / file).score for name, file in PAIR_FILES.items()
    }
    scores = {"analogies": analogies.score, **scores}
    return scores | {"mean": np.mean(list(scores.values()))}


def wikipedia_lines(start=0, stop=None):
    with lzma.open(data_folder() / "text" / "enwiki17m.txt.xz", "rt", encoding="utf-8") as file:
        return list(islice(file, start, stop))


def wikipedia(start=0, stop=None):
    lines = wikipedia_lines(start, stop)
    return Corpus([list(map(sys.intern, line.split())) for line in lines], word_scores)


def labelled_texts(name):
    path = data_folder() / "documents" / f"{name}.jsonl.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    return [record["text"] for record in records], [record["label"] for record in records]


def classifying(documents, labels):
    """Score vectors by how well the documents' pooled rows predict their labels."""

    def score(vectors):
        rows = normalize(DocumentPooler(vectors).fit_transform(documents))
        with threadpool_limits(1):
            folds = cross_val_score(LogisticRegression(C=10, max_iter=1000), rows, labels, cv=3)
        return {"accuracy": folds.mean()}

    return score


def news():
    """Two sets of news and one of messages, scored by how well pooled rows classify the first."""
    analyze = CountVectorizer().build_analyzer()
    sets = [labelled_texts(name) for name in ("ag_news", "r8", "sms_spam")]
    documents = [analyze(text) for texts, _ in sets for text in texts]
    labels = sets[0][1]
    return Corpus(documents, classifying(documents[: len(labels)], labels))


def as_strings(documents):
    return [[sys.intern(str(token)) for token in document] for document in documents]


def walks():
    """Two million steps on 20,000 nodes, scored by how well cosines tell 50 groups apart."""
    documents, groups = hard_corpora.directed_walks(np.random.default_rng(0), 50)

    def score(vectors):
        nodes = np.array(vectors.words[:3000], int)
        return {"group AUC": separation_auc(vectors.vectors[:3000], groups[nodes])}

    return Corpus(as_strings(documents), score)


CORPORA = {
    "wikipedia": wikipedia,
    "wikipedia-5m": lambda: wikipedia(stop=62_000),
    "wikipedia-end": lambda: wikipedia(start=190_000),
    "news": news,
    "walks": walks,
}
