"""From a graph to node vectors, beside PecanPy, and the speed of the walks alone (Linux).

    uv run python benchmarks/graphs.py vectors --peer-python PATH    # one with pecanpy installed
    uv run python benchmarks/graphs.py walks
    uv run python benchmarks/graphs.py memory

PecanPy's own dependencies may need an environment of their own. Each side runs in a new process.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from harness import THREADS, make_parser, peak_megabytes, print_header, print_row, timed

#: PecanPy's defaults, but for the length, which is half of its own.
SIZE, WINDOW, EPOCHS, N_WALKS, LENGTH = 128, 10, 1, 10, 40
#: Word2VecTransformer's. PecanPy leaves the learning rate at gensim's.
SETTINGS = {
    "same settings": {"window": WINDOW, "epochs": EPOCHS, "learning_rate": 0.025},
    "automatic rate": {"window": WINDOW, "epochs": EPOCHS},
    "defaults": {},
}
#: p, q, and PecanPy's fastest mode for them.
CASES = [(1, 1, "FirstOrderUnweighted"), (1, 0.5, "SparseOTF")]


def make_edges(n_nodes, n_edges, rng):
    """Give distinct edges among nodes with power-law degrees, each in two communities of about 100.

    A fifth of the edges ignore the communities.
    """
    popularity = np.minimum(1 + rng.pareto(2, n_nodes), n_nodes / 400)
    n_drawn = 2 * n_edges
    sources = rng.choice(n_nodes, n_drawn, p=popularity / popularity.sum())
    targets, kinds = rng.permutation(sources), rng.choice(3, n_drawn, p=[0.4, 0.4, 0.2])
    for kind in range(2):
        # Edges of one community swap their ends, which keeps each node's degree.
        chosen = np.flatnonzero(kinds == kind)
        communities = rng.integers(n_nodes // 100, size=n_nodes)[sources[chosen]]
        one, other = (chosen[np.lexsort([rng.random(len(chosen)), communities])] for _ in range(2))
        targets[one] = sources[other]
    edges = np.sort(np.c_[sources, targets][sources != targets], axis=1)
    firsts = np.unique(edges @ [n_nodes, 1], return_index=True)[1]
    return edges[np.sort(firsts)[:n_edges]]


def symmetric(edges, n_nodes):
    graph = sp.csr_array((np.ones(len(edges), np.float32), edges.T), (n_nodes, n_nodes))
    return graph + graph.T


def link_auc(vectors, graph, held_out, rng):
    """Tell held-out edges by their cosine from other pairs of nodes with the same degrees."""
    from sklearn.metrics import roc_auc_score
    from sklearn.preprocessing import normalize

    others = np.c_[held_out[:, 0], rng.permutation(held_out[:, 1])]
    others = others[(graph[*others.T] == 0) & (others[:, 0] != others[:, 1])]
    one, other = normalize(vectors)[np.vstack([held_out, others]).T.ravel()].reshape(2, -1, SIZE)
    return roc_auc_score(np.arange(len(one)) < len(held_out), (one * other).sum(axis=1))


def run_skw2v(graph, p, q, mode):
    from skw2v import Word2VecTransformer
    from skw2v.graphs import random_walks

    def embed():
        run = {"n_jobs": THREADS, "random_state": 0}
        walks = random_walks(graph, n_walks=N_WALKS, length=LENGTH, p=p, q=q, **run)
        model = Word2VecTransformer(SIZE, **SETTINGS[mode], **run)
        return model.fit(walks).word_vectors_[walks.nodes]

    return timed(embed)


def run_pecanpy(graph, p, q, mode):
    """The time leaves out that of Numba's compiler, which a user would wait for on every run."""
    import numba
    from numba.core.event import install_timer
    from pecanpy import pecanpy

    numba.set_num_threads(THREADS)
    model = getattr(pecanpy, mode)(p=p, q=q, workers=THREADS, random_state=0)
    model.indptr, model.indices = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    model.data = graph.data
    model.set_node_ids(list(map(str, range(graph.shape[0]))))
    compiling = []
    with install_timer("numba:compiler_lock", compiling.append):
        # Its length counts steps.
        vectors, seconds = timed(model.embed, SIZE, N_WALKS, LENGTH - 1, WINDOW, EPOCHS)
    return vectors, seconds - sum(compiling)


def run_walks(graph, p, q, mode):
    from skw2v.graphs import random_walks

    before = peak_megabytes()
    _, seconds = timed(lambda: sum(map(len, random_walks(graph, p=p, q=q, n_jobs=THREADS))))
    return np.array(peak_megabytes() - before), seconds


def in_new_process(python, function, graph, *case):
    """Give the function's array and seconds, and the process's peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        sp.save_npz(Path(folder, "graph.npz"), graph, compressed=False)
        call = json.dumps([function.__name__, folder, *case])
        subprocess.run([python, __file__, "--child", call], check=True)
        with np.load(Path(folder, "result.npz")) as result:
            return list(result.values())


def child(name, folder, *case):
    result = globals()[name](sp.load_npz(Path(folder, "graph.npz")), *case)
    np.savez(Path(folder, "result.npz"), *result, peak_megabytes())


def vectors(options):
    n_nodes, n_edges = (1_000, 20_000) if options.quick else (25_000, 1_000_000)
    edges = make_edges(n_nodes, n_edges + n_edges // 20, np.random.default_rng(0))
    graph, whole = symmetric(edges[:n_edges], n_nodes), symmetric(edges, n_nodes)
    print(f"{n_nodes:,} nodes, {graph.nnz // 2:,} edges, degrees to {graph.sum(axis=0).max():,.0f}")
    print_header("p, q", "library", "seconds", "times skw2v's", "link AUC", "peak MB")
    for p, q, mode in CASES:
        runs = [(sys.executable, run_skw2v, setting) for setting in SETTINGS]
        runs += [(options.peer_python, run_pecanpy, mode)] * (not options.no_peers)
        times = []
        for python, run, setting in runs:
            found, seconds, peak = in_new_process(python, run, graph, p, q, setting)
            auc = link_auc(found, whole, edges[n_edges:], np.random.default_rng(0))
            times.append(seconds)
            name, ratio = f"{run.__name__[4:]}, {setting}", f"{seconds / times[0]:.1f}"
            print_row(f"{p}, {q}", name, f"{seconds:.1f}", ratio, f"{auc:.4f}", f"{peak:.0f}")


def walks(options):
    """Rejection is at its worst at a hub, or in a clique, when p and q forbid most edges."""
    from skw2v.graphs import random_walks

    rng, n_edges = np.random.default_rng(0), 20_000 if options.quick else 1_000_000
    n_nodes, leaves = n_edges // 40, np.arange(n_edges)
    graphs = {
        "communities": symmetric(make_edges(n_nodes, n_edges, rng), n_nodes),
        "one hub": symmetric(np.c_[leaves + 1, 0 * leaves], n_edges + 1),
        "clique": sp.csr_array(1 - np.eye(round((2 * n_edges) ** 0.5))),
    }
    biases = [(1, 1), (1, 0.5), (0.25, 4), (1e-9, 1), (1, 1e-9), (1e9, 1e9)]
    print_header("ns of processor time a step; p, q:", *(f"{p:g}, {q:g}" for p, q in biases))
    for name, graph in graphs.items():
        weighted = graph.copy()
        weighted.data = rng.lognormal(0, 2, graph.nnz)
        for title, weights in [(name, graph), (f"{name}, weighted", weighted)]:
            costs = []
            for p, q in biases:
                some = random_walks(weights, p=p, q=q, n_jobs=1, random_state=0)[:2_000]
                start = time.process_time()
                n_steps = sum(map(len, some))
                costs.append(f"{1e9 * (time.process_time() - start) / n_steps:,.0f}")
            print_row(title, *costs)


def memory(options):
    print_header("edges", "MB that the walks add at their peak", "bytes an edge")
    for n_edges in [250_000] if options.quick else [500_000, 1_000_000, 2_000_000]:
        n_nodes = n_edges // 40
        graph = symmetric(make_edges(n_nodes, n_edges, np.random.default_rng(0)), n_nodes)
        added = in_new_process(sys.executable, run_walks, graph, 1, 0.5, "")[0]
        print_row(f"{n_edges:,}", f"{added:.0f}", f"{1e6 * added / n_edges:.0f}")


def main():
    jobs = {job.__name__: job for job in (vectors, walks, memory)}
    parser = make_parser(__doc__.splitlines()[0], jobs)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has pecanpy")
    options = parser.parse_args()
    jobs[options.job](options)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*json.loads(sys.argv[2]))
    else:
        main()
