"""The data sets of the benchmarks of maps."""

import gzip
import json
from functools import cache, partial
from itertools import islice

import numpy as np
from harness import data_folder
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from skw2v import LineCorpus, Word2VecTransformer


def points(name):
    """Return a set's rows, as published."""
    return np.load(data_folder() / "points" / f"{name}.npz")["X"]


def digit_labels():
    return np.load(data_folder() / "points" / "mnist.npz")["y"]


@cache
def components(name):
    """Return a set's first 50 principal components."""
    return _fit_components(name).transform(points(name).astype(np.float32))


def shifted_digits(n_rows):
    """Return random rows from 15 copies of MNIST, shifted by up to 2 pixels, in 50 components."""
    pca, images = _fit_components("mnist"), points("mnist").reshape(-1, 28, 28)
    shifts = [(down, right) for down in (-1, 0, 1) for right in (-2, -1, 0, 1, 2)]
    copies = (np.roll(images, shift, axis=(1, 2)).reshape(-1, 784) for shift in shifts)
    rows = np.vstack([pca.transform(copy.astype(np.float32)) for copy in copies])
    return rows[np.random.default_rng(0).permutation(len(rows))[:n_rows]]


def branching_paths(n_rows, seed):
    """Return 4 to 8 random walks in 40 to 60 columns, each of which starts on an earlier one."""
    rng = np.random.default_rng(seed)
    n_columns, n_branches = rng.integers(40, 61), rng.integers(4, 9)
    rows = np.zeros((1, n_columns))
    for steps in np.array_split(rng.normal(size=(n_rows - 1, n_columns)), n_branches):
        rows = np.vstack([rows, rng.choice(rows) + steps.cumsum(axis=0)])
    return rows


def swiss_roll(n_rows, seed):
    return make_swiss_roll(n_rows, noise=0.05, random_state=seed)[0]


def news_tf_idf():
    """Return the sparse TF-IDF rows of the AG News items."""
    return TfidfVectorizer(min_df=2).fit_transform(_texts("ag_news"))


def news_topics(n_rows):
    """Return random AG News and Reuters items, as unit rows of 50 latent semantic components."""
    weights = TfidfVectorizer(min_df=2).fit_transform(_texts("ag_news") + _texts("r8"))
    rows = normalize(TruncatedSVD(50, random_state=0).fit_transform(weights)).astype(np.float32)
    return np.random.default_rng(0).permutation(rows)[:n_rows]


def word_vectors(n_rows):
    """Return 100-D unit vectors for the commonest words of 100,000 Wikipedia paragraphs."""
    corpus = LineCorpus(data_folder() / "text" / "enwiki17m.txt.xz")
    model = Word2VecTransformer(epochs=3, learning_rate=0.05, sample=1e-4, random_state=0)
    return normalize(model.fit(islice(corpus, 100_000)).word_vectors_.vectors[:n_rows])


def paragraph_embeddings(n_rows):
    """Return Wikipedia paragraphs as the means of their first 64 tokens' vectors, in 768 columns.

    The vectors are the input table of all-mpnet-base-v2, which is downloaded. No layer of the model
    is run, so these are static embeddings and not that model's sentence embeddings.
    """
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open
    from tokenizers import Tokenizer

    download = partial(hf_hub_download, "sentence-transformers/all-mpnet-base-v2")
    with safe_open(download("model.safetensors"), "numpy") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")
    tokenizer = Tokenizer.from_file(download("tokenizer.json")).compile()
    paragraphs = islice(LineCorpus(data_folder() / "text" / "enwiki17m.txt.xz"), n_rows)
    encode = partial(tokenizer.encode, add_special_tokens=False, padding=None)
    return np.array([table[encode(text).ids[:64]].mean(axis=0) for text in paragraphs])


def _texts(name):
    with gzip.open(data_folder() / "documents" / f"{name}.jsonl.gz") as lines:
        return [json.loads(line)["text"] for line in lines]


@cache
def _fit_components(name):
    X = points(name).astype(np.float32)
    return PCA(50, svd_solver="covariance_eigh" if X.shape[1] < 1000 else "full").fit(X)
