"""Corpora that repeat themselves, in which the right neighbours of each token are known.

Tokens are integers. Each generator takes a random generator and a number of groups (topics, genres,
communities), with which its vocabulary and its length grow.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from skw2v.graphs import random_walks

GROUP_SIZE = 50


class HardCorpus(NamedTuple):
    documents: list[list[int]]
    groups: np.ndarray  # of tokens 0, 1, ...; later tokens belong to none

    def score(self, vectors):
        """The share of a token's 5 nearest that are of its group, or fewer in a smaller group."""
        words = [word for word in vectors.words if int(word) < len(self.groups)]
        groups, rows = self.groups[np.array(words, int)], vectors[words]
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        cosines = rows @ rows.T
        np.fill_diagonal(cosines, -2)
        k = max(1, min(5, np.bincount(self.groups).min() - 1))
        return float(np.mean(groups[np.argpartition(-cosines, k)[:, :k]] == groups[:, None]))


def _corpus(documents, n_groups):
    documents = [np.asarray(document).tolist() for document in documents]
    return HardCorpus(documents, np.arange(n_groups * GROUP_SIZE) // GROUP_SIZE)


def _topics(rng, n_groups, per_group=150, length=20, off_topic=0.5):
    """Documents with Zipf's counts in each topic, sorted by topic."""
    shape = n_groups * per_group, length
    probabilities = 1 / np.arange(8, 8 + GROUP_SIZE)
    topics = np.repeat(np.arange(n_groups), per_group)[:, None]
    topics = np.where(rng.random(shape) < off_topic, rng.integers(n_groups, size=shape), topics)
    return topics * GROUP_SIZE + rng.choice(
        GROUP_SIZE, shape, p=probabilities / probabilities.sum()
    )


def _with_spam(rng, n_groups, spam):
    documents = list(rng.permutation(_topics(rng, n_groups)))
    for document in spam:
        documents.insert(rng.integers(len(documents) + 1), document)
    return _corpus(documents, n_groups)


def token_runs(rng, n_groups):
    """Topical text, and some lines that are one token a thousand times: its own, or a new one."""
    tokens = [*rng.integers(n_groups * GROUP_SIZE, size=3), n_groups * GROUP_SIZE]
    return _with_spam(rng, n_groups, [[token] * 1000 for token in tokens])


def phrase_runs(rng, n_groups):
    """The same with phrases of 2 to 12 tokens."""
    phrases = [rng.integers((n_groups + 1) * GROUP_SIZE, size=n) for n in (2, 3, 5, 12)]
    return _with_spam(rng, n_groups, [np.resize(phrase, 1500) for phrase in phrases])


def flood(rng, n_groups):
    """Topical text whose last third is one message, posted over and over."""
    documents = list(rng.permutation(_topics(rng, n_groups)))
    message = rng.integers((n_groups + 1) * GROUP_SIZE, size=20)
    return _corpus(documents + [message] * (len(documents) // 2), n_groups)


def duplicates(rng, n_groups):
    """Each document stands twenty times in a row."""
    documents = rng.permutation(_topics(rng, n_groups, per_group=25, off_topic=0.2))
    return _corpus(np.repeat(documents, 20, axis=0), n_groups)


def near_duplicates(rng, n_groups):
    """The same, but each copy has one token changed."""
    documents, groups = duplicates(rng, n_groups)
    documents = np.array(documents)
    places = np.arange(len(documents)), rng.integers(documents.shape[1], size=len(documents))
    documents[places] = rng.integers(len(groups), size=len(documents))
    return _corpus(documents, n_groups)


def numbered_duplicates(rng, n_groups):
    """The same, but each copy starts with a serial number of its own."""
    documents, groups = duplicates(rng, n_groups)
    return _corpus(np.c_[len(groups) + np.arange(len(documents)), documents], n_groups)


def sorted_topics(rng, n_groups):
    """All of one topic's documents come before the next one's."""
    return _corpus(_topics(rng, n_groups), n_groups)


def sorted_tokens(rng, n_groups):
    """Documents written out from their word counts, so that equal tokens stand together."""
    documents = rng.permutation(_topics(rng, n_groups, per_group=20, length=200, off_topic=0))
    names = rng.permutation(n_groups * GROUP_SIZE)
    return _corpus([sorted(row, key=names.__getitem__) for row in documents], n_groups)


def padded(rng, n_groups):
    """Short documents, filled to one length with a padding token."""
    documents = rng.permutation(_topics(rng, n_groups, length=40))
    lengths = rng.integers(5, 30, size=(len(documents), 1))
    return _corpus(np.where(np.arange(40) < lengths, documents, n_groups * GROUP_SIZE), n_groups)


def templates(rng, n_groups):
    """Lines of a log: bursts of one template of ten fixed tokens, with two slots for a group's."""
    documents = []
    for group in rng.integers(n_groups, size=n_groups * 12):
        template = n_groups * GROUP_SIZE + np.r_[:6, 6 + 6 * group : 12 + 6 * group]
        lines = np.tile(template, (rng.integers(5, 60), 1))
        lines[:, [7, 10]] = group * GROUP_SIZE + rng.integers(GROUP_SIZE, size=(len(lines), 2))
        documents.extend(lines)
    return _corpus(documents, n_groups)


def cliques(rng, n_groups):
    """Closed sets of four tokens, each with five documents in a row."""
    n_cliques = n_groups * GROUP_SIZE // 4
    firsts = 4 * np.repeat(np.arange(n_cliques), 5)[:, None]
    documents = firsts + rng.integers(4, size=(len(firsts), 40))
    return HardCorpus(documents.tolist(), np.arange(4 * n_cliques) // 4)


def sessions(rng, n_groups):
    """Sessions of 100 events, each of which revisits 5 of one genre's items."""
    documents = [
        genre * GROUP_SIZE + rng.choice(rng.choice(GROUP_SIZE, 5, replace=False), 100)
        for genre in rng.integers(n_groups, size=50 * n_groups)
    ]
    return _corpus(documents, n_groups)


def replays(rng, n_groups):
    """Playlists in which a song may be played dozens of times before the next."""
    songs = rng.permutation(_topics(rng, n_groups, per_group=60, off_topic=0.1))
    plays = np.minimum(rng.zipf(1.8, songs.shape), 200)
    return _corpus(map(np.repeat, songs, plays), n_groups)


def baskets(rng, n_groups):
    """Shoppers who come back for much the same basket, with a few staples that all of them buy."""
    documents = []
    for usual in rng.permutation(_topics(rng, n_groups, per_group=40, length=10, off_topic=0.3)):
        usual = np.unique(np.r_[usual, n_groups * GROUP_SIZE + rng.integers(5, size=2)])
        for _ in range(rng.integers(1, 25)):
            documents.append(rng.permutation(usual)[: rng.integers(2, len(usual) + 1)])
    return _corpus(documents, n_groups)


def long_tail(rng, n_groups, n_items=400, n_sessions=500):
    """Sessions of 20 events, half of them in one group, whose items are drawn by 1 / rank."""
    shape, probabilities = (n_groups * n_sessions, 20), 1 / np.arange(1, 1 + n_items)
    own, other = rng.integers(n_groups, size=(shape[0], 1)), rng.integers(n_groups, size=shape)
    items = rng.choice(n_items, shape, p=probabilities / probabilities.sum())
    documents = np.where(rng.random(shape) < 0.5, own, other) * n_items + items
    return HardCorpus(documents.tolist(), np.arange(n_groups * n_items) // n_items)


def _walks(rng, edges, n_walks=10, is_directed=False):
    graph = sp.coo_array((np.ones(len(edges)), edges.T), (edges.max() + 1,) * 2)
    graph = graph if is_directed else graph + graph.T
    return random_walks(graph, n_walks=n_walks, random_state=rng.integers(2**32))


def _communities(rng, n_groups, n_inside):
    """Each node starts `n_inside` edges within its community, and one to anywhere."""
    nodes = np.arange(n_groups * GROUP_SIZE)
    inside = np.repeat(nodes, n_inside)
    mates = inside - inside % GROUP_SIZE + rng.integers(GROUP_SIZE, size=len(inside))
    return np.c_[np.r_[inside, nodes], np.r_[mates, rng.choice(nodes, len(nodes))]]


def walks(rng, n_groups, n_inside=3):
    """Ten walks from each node in turn, on a graph of communities and some lone edges."""
    lone = n_groups * GROUP_SIZE + np.arange(4 * n_groups).reshape(-1, 2)
    edges = np.vstack([_communities(rng, n_groups, n_inside), lone])
    return _corpus(sorted(_walks(rng, edges)), n_groups)


def hub_walks(rng, n_groups):
    """The same on stars, whose hubs are linked: every other step is a hub."""
    leaves = np.arange(n_groups * GROUP_SIZE)
    hubs = len(leaves) + np.arange(n_groups)
    edges = np.c_[np.r_[leaves, hubs], np.r_[hubs[leaves // GROUP_SIZE], np.roll(hubs, 1)]]
    return _corpus(sorted(_walks(rng, edges, n_walks=5)), n_groups)


def directed_walks(rng, n_groups, degree=10):
    """Walks from random nodes, on a graph in which half of each node's edges leave its group."""
    n_nodes = n_groups * 400
    edges = rng.integers(n_nodes, size=(n_nodes, degree))
    inside = edges[:, : degree // 2]
    inside += np.arange(n_nodes)[:, None] % n_groups - inside % n_groups
    edges = np.c_[np.repeat(np.arange(n_nodes), degree), edges.ravel()]
    documents = _walks(rng, edges, n_walks=3, is_directed=True)[: n_groups * 1000]
    return HardCorpus(list(documents), np.arange(n_nodes) % n_groups)


#: All but the directed walks and the long tail, which are much larger.
KINDS = {
    make.__name__: make
    for make in (
        *(token_runs, phrase_runs, flood, duplicates, sorted_topics, sorted_tokens, padded),
        *(templates, cliques, sessions, replays, baskets, walks, hub_walks),
        *(near_duplicates, numbered_duplicates),
    )
}
