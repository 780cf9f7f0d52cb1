"""Whole searches, each in a process of its own: their time, peak memory and winner.

python benchmarks/searches.py pixels        12 maps of MNIST, also beside openTSNE
python benchmarks/searches.py components    the same, of its 50 principal components
python benchmarks/searches.py classifier    12 poolings and penalties after word2vec, on 3 folds
python benchmarks/searches.py documents     6 maps after word2vec

Each runs with the default `memory`, and with None. `--baseline PYTHON` adds the skw2v that
another interpreter has.
"""

import gzip
import json
import subprocess
import sys

import numpy as np
from harness import (
    THREADS,
    data_folder,
    make_parser,
    peak_megabytes,
    print_header,
    print_row,
    timed,
)
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sne_data import components, points

from skw2v import SNE, Word2VecTransformer
from skw2v.metrics import make_mnp_scorer, mean_neighbor_preservation
from skw2v.model_selection import NoSplit

COMMON = {"n_jobs": THREADS, "random_state": 0}
MAP_GRID = {"perplexity": [10, 30, 50], "method": ["tsne", "wtsne"], "dof": [1, 2]}
N_SCORED = 5000


def load(job, quick):
    if job in ("pixels", "components"):
        name = "mnist6k" if quick else "mnist"
        return points(name) if job == "pixels" else components(name), None
    with gzip.open(data_folder() / "documents" / "ag_news.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines][: 1000 if quick else None]
    return [record["text"] for record in records], np.array([r["label"] for r in records])


def make_search(job, **settings):
    words, maps = Word2VecTransformer(**COMMON, **settings), SNE(**COMMON, **settings)
    if job == "classifier":
        grid = {"words__pooling": ["mean", "idf", "sif"], "words__normalize": [False, True]}
        pipeline = Pipeline([("words", words), ("ridge", RidgeClassifier())])
        return GridSearchCV(pipeline, grid | {"ridge__alpha": [0.1, 1]}, cv=3)
    grid = MAP_GRID
    if job == "documents":
        maps = Pipeline([("words", words), ("map", maps)])
        grid = {"map__perplexity": MAP_GRID["perplexity"], "map__metric": ["euclidean", "cosine"]}
    return GridSearchCV(maps, grid, scoring=make_mnp_scorer(), cv=NoSplit())


def search_open_tsne(X):
    """Reuse its neighbours, its start and the scorer's neighbours, and refit nothing.

    It has no weighted t-SNE, so it tries half of the candidates.
    """
    import openTSNE

    X, perplexities = X.astype(np.float32), sorted(MAP_GRID["perplexity"], reverse=True)
    affinities = openTSNE.affinity.PerplexityBasedNN(X, perplexities[0], **COMMON)
    start = openTSNE.initialization.pca(X, random_state=0)
    rows = np.random.default_rng(0).permutation(len(X))[:N_SCORED]

    def nearest(data):
        return NearestNeighbors(n_neighbors=41, n_jobs=THREADS).fit(data).kneighbors(data[rows])[1]

    in_data, candidates = nearest(X), []
    for perplexity in perplexities:
        affinities.set_perplexity(perplexity)
        for dof in MAP_GRID["dof"]:
            tsne = openTSNE.TSNE(dof=dof, **COMMON)
            positions = np.array(tsne.fit(affinities=affinities, initialization=start))
            shared = sum(map(len, map(np.intersect1d, in_data, nearest(positions))))
            candidates.append((shared, {"dof": dof, "perplexity": perplexity}, positions))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def run(job, side, quick):
    """Print one search's seconds, megabytes, winner, and that winner's quality."""
    X, y = load(job, quick)
    if side == "openTSNE":
        (winner, positions), seconds = timed(search_open_tsne, X)
    else:
        search = make_search(job, **({"memory": None} if side == "memory=None" else {}))
        _, seconds = timed(search.fit, X, y)
        winner, best = search.best_params_, search.best_estimator_
        positions = getattr(best if y is None else best[-1], "embedding_", None)
    megabytes = peak_megabytes()
    if job == "classifier":
        quality = search.best_score_
    elif job == "documents":  # the share of a document's 10 nearest that have its topic
        nearest = NearestNeighbors(n_neighbors=10).fit(positions).kneighbors()[1]
        quality = np.mean(y[nearest] == y[:, None])
    else:
        quality = mean_neighbor_preservation(X, positions, sample_size=N_SCORED, random_state=1)
    print(json.dumps([seconds, megabytes, winner, quality]))


def compare(arguments):
    sides = {"skw2v": sys.executable, "memory=None": sys.executable}
    if arguments.baseline:
        sides["baseline"] = arguments.baseline
    if arguments.job == "pixels" and not arguments.no_peers:
        sides["openTSNE"] = sys.executable
    print_header(arguments.job, "seconds", "times skw2v's", "peak MB", "winner", "its quality")
    first = None
    for side, python in sides.items():
        command = [python, __file__, arguments.job, "--side", side] + ["--quick"] * arguments.quick
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        seconds, megabytes, winner, quality = json.loads(output.splitlines()[-1])
        first = first or seconds
        ratio = f"{seconds / first:.1f}"
        print_row(side, f"{seconds:.1f}", ratio, f"{megabytes:.0f}", winner, f"{quality:.3f}")


if __name__ == "__main__":
    parser = make_parser(__doc__, ["pixels", "components", "classifier", "documents"])
    parser.add_argument("--baseline", metavar="PYTHON")
    parser.add_argument("--side", help="run this one search, in this process")
    arguments = parser.parse_args()
    if arguments.side:
        run(arguments.job, arguments.side, arguments.quick)
    else:
        compare(arguments)
