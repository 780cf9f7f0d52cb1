"""The objects that each release stores for all later ones to open, and what is asked of them."""

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skw2v import (
    SNE,
    CooccurrenceTransformer,
    DocumentPooler,
    PhraseTransformer,
    Word2VecTransformer,
    WordVectors,
)
from skw2v.graphs import RandomWalks, random_walks
from skw2v.metrics import (
    make_density_scorer,
    make_hit_rate_scorer,
    make_mnp_scorer,
    make_retrieval_scorer,
    make_separation_scorer,
    make_triplet_scorer,
)
from skw2v.model_selection import NoSplit

#: The file's name, and the options of `load_word2vec_format`.
WORD2VEC_FILES = {"vectors.bin": {"binary": True}, "vectors.txt": {}}
#: Each scorer's estimator, and its input.
SCORED = {
    "mnp-scorer": ("tsne", "points"),
    "triplet-scorer": ("tsne", "points"),
    "separation-scorer": ("pooler", "points"),
    "hit-rate-scorer": ("baskets", "texts"),
    "density-scorer": ("density", "points"),
    "retrieval-scorer": ("pooler", "texts"),
}


def make_inputs():
    """Make the data. It is stored too, because random streams may change between versions."""
    rng = np.random.default_rng(0)
    topics = [["cat", "dog", "fox", "élan", "don't"], ["red", "blue", "pink", "हिन्दी", "grey"]]
    texts = [" ".join(rng.choice(topics[i % 2], 12)).capitalize() + "." for i in range(40)]
    points = rng.normal(size=(106, 4)) + 6 * np.eye(4)[np.arange(106) % 4]
    return {
        "topics": topics,
        "texts": texts,
        "new_texts": ["The CAT and the e\u0301lan.", "", "unknown", ["red", 7, "dog"], texts[0]],
        "points": points[:100].tolist(),
        "new_points": points[98:].tolist(),  # Two fitted rows, and six new ones.
    }


def make_objects(inputs):
    """Fit one of each kind of state that an estimator can hold."""
    texts, points = inputs["texts"], np.array(inputs["points"])
    word2vec = Word2VecTransformer(6, sample=0, stop_words=["The"], random_state=0)
    sne = SNE(perplexity=8, random_state=0)

    def fit(model, X, **settings):
        return clone(model).set_params(**settings).fit(X)

    vectors = fit(word2vec, texts).word_vectors_
    subwords = fit(word2vec, texts, subwords=(2, 4), n_buckets=200)
    return {
        "vectors": vectors,
        "mixed-tokens": WordVectors(["new york", 7, 2**70, ""], np.eye(4)),
        "subword-vectors": subwords.word_vectors_,
        "skipgram": fit(word2vec, texts),
        "subwords": subwords,
        "fine-tuned": fit(word2vec, texts[::2], initial_vectors=vectors),
        "baskets": fit(word2vec, texts, window=None),
        "phrases": fit(
            PhraseTransformer(scoring="npmi", threshold=0.2), texts, connector_words=["fox"]
        ),
        "cbow-tree": fit(
            word2vec, texts, architecture="cbow", objective="hierarchical", pooling="idf"
        ),
        "softmax": fit(word2vec, texts, objective="softmax", pooling="sif", normalize=True),
        "counts": CooccurrenceTransformer().fit(texts),
        "counts-svd": CooccurrenceTransformer(3, ppmi=True, pooling="idf").fit(texts),
        "pooler": DocumentPooler(vectors, pooling="sif").fit(texts),
        "subword-pooler": DocumentPooler(subwords.word_vectors_).fit(texts),
        "tsne": fit(sne, points),
        "wtsne": fit(sne, points, method="wtsne", solver="fast", neighbors="approximate"),
        "asne-sparse": fit(sne, sparse.csr_array(points), method="asne", metric="cosine"),
        "ssne-manhattan": fit(sne, points, method="ssne", metric="manhattan", n_components=3),
        "precomputed": fit(sne, _distances(points, points), metric="precomputed"),
        "graph": fit(sne, _similarities(points, points), affinity="precomputed"),
        "perplexities": fit(sne, points, perplexity=[4, 12], solver="fast"),
        "five-dimensions": fit(sne, points, n_components=5, solver="fast", init="random"),
        "jaccard": fit(sne, _baskets(points), metric="jaccard", neighbors="approximate"),
        "grown": fit(sne, points[:90]).partial_fit(points[90:]),
        "density": fit(sne, points, density=1),
        "supervised": clone(sne)
        .set_params(supervision=0.5)
        .fit(points, ["a", "b", None, "c"] * 25),
        "wide-rows": fit(sne, _widened(_blended(points)), neighbors="approximate"),
        "walks": random_walks(
            _similarities(points, points), n_walks=2, length=8, p=2, q=0.5, random_state=0
        ),
        "density-scorer": make_density_scorer(),
        "retrieval-scorer": make_retrieval_scorer(),
        "triplet-scorer": make_triplet_scorer(n_triplets=200),
        "hit-rate-scorer": make_hit_rate_scorer(2, exclude_seen=False),
        "mnp-scorer": make_mnp_scorer(5, sample_size=50),
        "separation-scorer": make_separation_scorer(dict(enumerate(inputs["topics"]))),
        "no-split": NoSplit(),
    }


def _distances(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2)


def _similarities(first, second):
    return sparse.csr_array(np.maximum(0, 4 - _distances(first, second)))


def _widened(points):
    """Give rows of many columns and few principal axes, which an index projects."""
    return points @ np.cos(np.arange(4 * 128).reshape(4, 128) ** 2)


def _blended(points):
    """Give the points and blends of them, since an index projects only many rows."""
    blends = [0.9 * points + 0.1 * np.roll(points, 4 * shift, axis=0) for shift in range(1, 11)]
    return np.vstack([points, *blends])[:1024]


def _baskets(points):
    """Give each row the items whose values lie near its features."""
    edges = np.arange(-2, 9, 0.5)
    return sparse.csr_array((np.abs(points[:, :, None] - edges) < 1).reshape(len(points), -1))


def results(name, objects, inputs):
    """Use one of the objects, and give what it says as JSON's types. It may be changed."""
    stored, points = objects[name], np.array(inputs["points"])
    if isinstance(stored, WordVectors):
        return describe_vectors(stored)
    if isinstance(stored, NoSplit):
        return {"folds": np.array(list(stored.split(["a", "b", "c"]))).tolist()}
    if isinstance(stored, RandomWalks):
        return {"walks": [list(walk) for walk in stored]}
    if name in SCORED:
        estimator, X = SCORED[name]
        return {"score": stored(objects[estimator], points if X == "points" else inputs[X])}
    if isinstance(stored, PhraseTransformer):
        rows = stored.transform(inputs["new_texts"])
        return {"phrases": stored.phrases_, "rows": [repr(row) for row in rows]}
    found = {key: _plain(value) for key, value in vars(stored).items() if key.endswith("_")}
    found["names"] = stored.get_feature_names_out().tolist()
    if isinstance(stored, SNE):
        new = np.array(inputs["new_points"])
        given = {
            "precomputed": _distances(new, points),
            "graph": _similarities(new, points),
            "jaccard": _baskets(new),
            "wide-rows": _widened(new),
        }
        found["placed"] = stored.transform(given.get(name, new)).tolist()
        found["kl_divergence_"] = stored.kl_divergence_  # A grown map computes it when asked.
    else:
        found["rows"] = stored.transform(inputs["new_texts"]).tolist()
    if isinstance(stored, Word2VecTransformer):
        found["context"] = dict(stored.predict_context("cat", topn=None))
        found["recommended"] = dict(stored.recommend(["cat", "dog"]))
        # A later version may train differently, so the learning rate is too low to show.
        stored.set_params(learning_rate=1e-9).partial_fit(inputs["texts"])
        found["resumed"] = describe_vectors(stored.word_vectors_)
        found["resumed_rows"] = stored.transform(inputs["new_texts"]).tolist()
    return found


def describe_vectors(vectors):
    nearest = vectors.most_similar(vectors.words[0], topn=len(vectors))
    unknown = {"unknown": vectors["cats"].tolist()} if vectors.subwords else {}
    return unknown | {
        "words": [repr(word) for word in vectors.words],
        "vectors": vectors.vectors.tolist(),
        "counts": _plain(vectors.counts),
        "cosines": {repr(word): cosine for word, cosine in nearest},
    }


def _plain(value):
    if isinstance(value, WordVectors):
        return describe_vectors(value)
    return np.asarray(value.toarray() if sparse.issparse(value) else value).tolist()
