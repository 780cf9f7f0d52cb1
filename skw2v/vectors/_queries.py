"""Similarity queries, under gensim's names."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skw2v._runtime.threads import spans
from skw2v._utils.validation import check_integer, check_n_jobs, short_repr
from skw2v.vectors._base import BaseWordVectors, Word, as_word_list, is_word, unit
from skw2v.vectors._earth_movers import earth_movers_distance
from skw2v.vectors._search import Candidates, highest, nearest_rows

#: A word or a vector, or a list of them in which any may be paired with a weight.
Terms = Word | NDArray | Iterable[Any] | None
#: How many of the first words to search, or which.
Restriction = int | Iterable[Word] | None
Ranking = list[tuple[Word, float]]

# Keeps 3CosMul finite where a negative term is exactly opposite a word. The value is gensim's.
COSMUL_EPSILON = 1e-6
BLOCK_QUERIES = 512
#: To exclude more words than this, a batch searches a copy of the others.
MAX_EXTRA_RESULTS = 256


class Term(NamedTuple):
    """One part of a query."""

    vector: NDArray[np.float32]
    weight: float
    row: int | None  # None for a vector given as such, and -1 for an out-of-vocabulary word


class SimilarityQueries(BaseWordVectors):
    """The queries of WordVectors. The cosine of a zero vector with anything is 0.

    Where a query leaves out out-of-vocabulary words, it keeps those that subwords give a vector.
    Elsewhere, a word that they give none raises KeyError, as it does without them.
    """

    def similarity(self, w1: Word, w2: Word) -> float:
        """Give the cosine between two words."""
        return _cosine(self._require_one(w1), self._require_one(w2))

    def distance(self, w1: Word, w2: Word) -> float:
        """Give 1 minus the cosine between two words."""
        return 1 - self.similarity(w1, w2)

    def distances(
        self, word_or_vector: Word | ArrayLike, other_words: Iterable[Word] = ()
    ) -> NDArray[np.float32]:
        """Give 1 minus the cosine with each of `other_words`, or with every word if none."""
        given: Any = word_or_vector
        direction = unit(self._require_one(given) if is_word(given) else self._vector(given))
        others = as_word_list(other_words, "other_words")
        return 1 - (unit(self._require(others)) @ direction if others else self._cosines(direction))

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> NDArray[np.float32]:
        """Give the cosine between one vector and each row of an array."""
        return unit(vectors_all) @ unit(vector_1)

    def relative_cosine_similarity(self, wa: Word, wb: Word, topn: int = 10) -> float:
        """Give two words' cosine, divided by the sum of the `topn` highest cosines with `wa`."""
        check_integer("topn", topn, 1)
        total = sum(cosine for _, cosine in self.similar_by_word(wa, topn))
        return self.similarity(wa, wb) / (total or 1)

    def n_similarity(self, ws1: Iterable[Word], ws2: Iterable[Word]) -> float:
        """Give the cosine between two lists' mean vectors, without out-of-vocabulary words."""
        lists = as_word_list(ws1, "ws1"), as_word_list(ws2, "ws2")
        if not all(lists):
            raise ValueError("n_similarity needs at least one word in each list.")
        return _cosine(*(self.get_mean_vector(words, pre_normalize=False) for words in lists))

    def wmdistance(
        self, document1: Iterable[Word], document2: Iterable[Word], norm: bool = True
    ) -> float:
        """Give the word mover's distance between two lists of words.

        It is the earth mover's distance between the two bags of words: the least mean Euclidean
        distance that moves the first list's words onto the second's, between vectors of length 1
        if `norm`. Out-of-vocabulary words are left out, and a list that has only such words is
        infinitely far from any list.

        References
        ----------
        M. J. Kusner, Y. Sun, N. I. Kolkin and K. Q. Weinberger, "From Word Embeddings To Document
        Distances", ICML, 2015.
        """
        sides: list[NDArray] = []
        for words in (as_word_list(document1, "document1"), as_word_list(document2, "document2")):
            bag = Counter(filter(self._has_vector, words))
            if not bag:
                return math.inf
            known = sorted(bag, key=lambda word: self.get_index(word, -1))
            vectors = self[known]
            sides += [unit(vectors) if norm else vectors, np.array([bag[word] for word in known])]
        return earth_movers_distance(*sides)

    def get_mean_vector(
        self,
        keys: Iterable[Word | NDArray],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> NDArray[np.float32]:
        """Average the vectors of some words. For many documents, use `DocumentPooler`.

        Parameters
        ----------
        keys : list of words or vectors
        weights : array-like of shape (len(keys),), optional
            The sum is divided by the total of their absolute values.
        pre_normalize : bool, default=True
            Scale each word's vector to length 1 first.
        post_normalize : bool, default=False
            Scale the mean to length 1.
        ignore_missing : bool, default=True
            Skip out-of-vocabulary words. If False, they raise KeyError.

        Returns
        -------
        ndarray of shape (vector_size,)
            Zeros if every word is out of the vocabulary.
        """
        keys = as_word_list(keys, "keys")
        if not keys:
            raise ValueError("keys is empty; give at least one word.")
        weights = np.ones(len(keys)) if weights is None else np.asarray(weights, np.float64)
        if weights.shape != (len(keys),):
            raise ValueError(f"weights must have shape ({len(keys)},); got {weights.shape}.")
        terms = [
            self._term(key, weight)
            for key, weight in zip(keys, weights, strict=True)
            if not (ignore_missing and is_word(key) and not self._has_vector(key))
        ]
        total = sum(abs(term.weight) for term in terms)
        if not total:
            return np.zeros(self.vector_size, np.float32)
        mean = _weighted(terms, pre_normalize).sum(axis=0) / total
        return unit(mean) if post_normalize else mean.astype(np.float32)

    @overload
    def most_similar(
        self,
        positive: Terms = ...,
        negative: Terms = ...,
        topn: int = ...,
        restrict_vocab: Restriction = ...,
        *,
        exclude: Iterable[Word] | None = ...,
    ) -> Ranking: ...

    @overload
    def most_similar(
        self,
        positive: Terms = ...,
        negative: Terms = ...,
        *,
        topn: None,
        restrict_vocab: Restriction = ...,
        exclude: Iterable[Word] | None = ...,
    ) -> NDArray[np.float32]: ...

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
    ) -> Ranking | NDArray[np.float32]:
        """Find the words nearest, by cosine, to a sum of words. For an analogy, this is 3CosAdd.

        Parameters
        ----------
        positive, negative : word, vector or list, optional
            What to add and what to subtract. A word counts with length 1, and a vector (an array
            of floats) as it is. In a list, a pair ``(word, weight)`` has that weight in place of
            1 or -1.
        topn : int or None, default=10
            How many words to return. None gives every word's cosine, as an array.
        restrict_vocab : int or list of words, optional
            Search only the first so many words, which are usually the commonest, or only those
            listed.
        exclude : list of words, optional
            Leave these out of the result. Both lists may have out-of-vocabulary words, which are
            ignored. With ``topn=None``, a word that a list rules out has -inf.

        Returns
        -------
        list of (word, cosine)
            Nearest first, without the words of the query. Ties go to the earlier word.

        Examples
        --------
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(
        ...     ["man", "woman", "king", "queen", "apple"],
        ...     [[1, 0, 0], [0, 1, 0], [3, 0, 4], [0, 3, 4], [1, 1, -1]],
        ... )
        >>> wv.most_similar(["king", "woman"], ["man"], topn=1)
        [('queen', 0.92...)]
        """
        terms = self._query(positive, negative)
        candidates = self._candidates(restrict_vocab)
        cosines = candidates.cosines(self._directions([terms])[0])
        return self._ranking(candidates, cosines, terms, topn, exclude)

    def most_similar_batch(
        self,
        positive: Iterable[Terms],
        negative: Iterable[Terms] | None = None,
        topn: int = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
        n_jobs: int | None = None,
    ) -> list[Ranking]:
        """Answer many `most_similar` queries at once, in blocked matrix products.

        Parameters
        ----------
        positive : list, or array of shape (n_queries, vector_size)
            Each query's `positive`: a word, a vector or a list of them.
        negative : list, or array of shape (n_queries, vector_size), optional
            Each query's `negative`.
        topn : int, default=10
        restrict_vocab : int or list of words, optional
        exclude : list of words, optional
            These two hold for every query.
        n_jobs : int, optional
            The number of threads; by default, this process's share of the cores. The result does
            not depend on it.

        Returns
        -------
        list of list of (word, cosine)
            For each query, what `most_similar` gives, up to rounding.

        Examples
        --------
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(["cat", "dog", "tax"], [[4, 3], [3, 4], [-4, 3]])
        >>> wv.most_similar_batch(["cat", "tax"], topn=1)
        [[('dog', 0.96...)], [('dog', ...)]]
        """
        check_integer("topn", topn, 0)
        check_n_jobs(n_jobs)
        candidates, always_excluded = self._candidates(restrict_vocab), self._excluded(exclude)
        if len(always_excluded) > MAX_EXTRA_RESULTS:
            rows = candidates.rows_at(np.arange(len(candidates.norms)))
            kept = ~np.isin(rows, list(always_excluded))
            candidates = Candidates(candidates.vectors[kept], candidates.norms[kept], rows[kept])
            always_excluded = set()
        vectors, norms = candidates[:2]
        positives = as_word_list(_unlabeled(positive), "positive")
        negative = [None] * len(positives) if negative is None else _unlabeled(negative)
        negatives = as_word_list(negative, "negative")
        if len(positives) != len(negatives):
            raise ValueError(
                f"positive has {len(positives)} queries, but negative has {len(negatives)}."
            )
        queries = list(map(self._query, positives, negatives))
        directions = np.empty((len(queries), self.vector_size), np.float32)
        for start, stop in spans(len(queries), BLOCK_QUERIES):
            directions[start:stop] = self._directions(queries[start:stop])
        excluded = [{term.row for term in terms} | always_excluded for terms in queries]
        k = min(topn + max(map(len, excluded), default=0), len(norms))
        places, cosines = nearest_rows(vectors, norms, directions, k, n_jobs)
        rows = candidates.rows_at(places)
        return [self._as_words(*found, topn) for found in zip(rows, cosines, excluded, strict=True)]

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
    ) -> Ranking | NDArray[np.float32]:
        """Rank words by 3CosMul, which multiplies and divides cosines where `most_similar` adds.

        Each cosine is first moved to [0, 1]. The parameters and the result are those of
        `most_similar`, but terms have no weights.

        `restrict_vocab` limits the search to the first words, as in `most_similar`. gensim 4.4
        documents the same, but ignores the argument here; leave it out to get gensim's result.

        References
        ----------
        O. Levy and Y. Goldberg, "Linguistic Regularities in Sparse and Explicit Word
        Representations", CoNLL, 2014.
        """
        positives, negatives = self._terms(positive, 1), self._terms(negative, 1)
        if not positives:
            raise ValueError("positive is empty; give at least one word or vector.")
        if any(term.weight != 1 for term in positives + negatives):
            raise ValueError("most_similar_cosmul takes no weights; most_similar does.")

        candidates = self._candidates(restrict_vocab)

        def product(terms: list[Term]) -> NDArray[np.float32]:
            result = np.ones(len(candidates.norms), np.float32)
            for term in terms:
                vector = term.vector if term.row is None else unit(term.vector)
                result *= (1 + candidates.cosines(vector)) / 2
            return result

        scores = product(positives) / (product(negatives) + np.float32(COSMUL_EPSILON))
        return self._ranking(candidates, scores, positives + negatives, topn, exclude)

    def similar_by_word(
        self,
        word: Word,
        topn: int = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
    ) -> Ranking:
        """Find the words nearest to one word; see `most_similar`."""
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab, exclude=exclude)

    def similar_by_key(
        self,
        key: Word,
        topn: int = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
    ) -> Ranking:
        """The same as `similar_by_word`."""
        return self.similar_by_word(key, topn, restrict_vocab, exclude=exclude)

    def similar_by_vector(
        self,
        vector: ArrayLike,
        topn: int = 10,
        restrict_vocab: Restriction = None,
        *,
        exclude: Iterable[Word] | None = None,
    ) -> Ranking:
        """Find the words nearest to a vector; see `most_similar`. No word is left out."""
        return self.most_similar(
            self._vector(vector), topn=topn, restrict_vocab=restrict_vocab, exclude=exclude
        )

    def most_similar_to_given(self, key1: Word, keys_list: Iterable[Word]) -> Word:
        """Give the word of `keys_list` that is nearest to `key1`."""
        words = as_word_list(keys_list, "keys_list")
        if not words:
            raise ValueError("keys_list is empty; give at least one word.")
        return words[int(np.argmax(unit(self._require(words)) @ unit(self._require_one(key1))))]

    def closer_than(self, key1: Word, key2: Word) -> list[Word]:
        """List the other words that are nearer to `key1` than `key2` is, in vocabulary order."""
        return [self._words[row] for row in np.flatnonzero(self._is_closer(key1, key2))]

    def rank(self, key1: Word, key2: Word) -> int:
        """Give the place of `key2` among the neighbours of `key1`; the nearest has 1."""
        return int(self._is_closer(key1, key2).sum()) + 1

    def rank_by_centrality(
        self, words: Iterable[Word], use_norm: bool = True
    ) -> list[tuple[float, Word]]:
        """Give (cosine with the words' mean, word) for each word, the most central first.

        Out-of-vocabulary words are left out. Without `use_norm`, the vectors keep their lengths,
        in the mean and in the score.
        """
        given = as_word_list(words, "words")
        known = list(filter(self._has_vector, given))
        if not known:
            raise ValueError(f"None of the {len(given)} words given is in the vocabulary.")
        vectors = unit(self[known]) if use_norm else self[known]
        scores = vectors @ unit(vectors.sum(axis=0))
        return [(float(scores[i]), known[i]) for i in np.argsort(-scores, kind="stable")]

    def doesnt_match(self, words: Iterable[Word]) -> Word:
        """Give the word that is furthest from the words' mean, among those that have a vector.

        Examples
        --------
        >>> from skw2v import WordVectors
        >>> wv = WordVectors(["cat", "dog", "tax"], [[1, 0.1], [1, 0.2], [0, 1]])
        >>> wv.doesnt_match(["cat", "tax", "dog"])
        'tax'
        """
        return self.rank_by_centrality(words)[-1][1]

    def _is_closer(self, key1: Word, key2: Word) -> NDArray[np.bool_]:
        direction, second = unit(self._require([key1, key2]))
        cosines = self._cosines(direction)
        closer = cosines > (cosines[self.get_index(key2)] if key2 in self else second @ direction)
        if key1 in self:
            closer[self.get_index(key1)] = False
        return closer

    def _cosines(self, direction: NDArray) -> NDArray:
        return self._candidates(None).cosines(direction)

    def _candidates(self, restrict_vocab: Restriction) -> Candidates:
        if isinstance(restrict_vocab, str) or not isinstance(restrict_vocab, Iterable):
            return Candidates(*self._searched(cast(int, restrict_vocab)), None)
        rows = self._rows_of(restrict_vocab, "restrict_vocab")
        listed = self._adopt([self._words[row] for row in rows.tolist()], self._take(rows))
        return Candidates(*listed._searched(None), rows)

    def _excluded(self, exclude: Iterable[Word] | None) -> set[int]:
        return set() if exclude is None else set(self._rows_of(exclude, "exclude").tolist())

    def _ranking(
        self,
        candidates: Candidates,
        scores: NDArray,
        terms: list[Term],
        topn: int | None,
        exclude: Iterable[Word] | None,
    ) -> Any:
        check_integer("topn", topn, 0, also=[None])
        excluded = self._excluded(exclude)
        if topn is None:
            if candidates.rows is not None:
                scores, listed = np.full(len(self), -np.inf, np.float32), scores
                scores[candidates.rows] = listed
            scores[[row for row in excluded if row < len(scores)]] = -np.inf
            return scores
        left_out = excluded | {term.row for term in terms}
        places = highest(scores, topn + len(left_out))
        return self._as_words(candidates.rows_at(places), scores[places], left_out, topn)

    def _as_words(
        self, rows: NDArray, scores: NDArray, excluded: set[int | None], topn: int
    ) -> Ranking:
        found = zip(rows.tolist(), scores.tolist(), strict=True)
        return [(self._words[row], score) for row, score in found if row not in excluded][:topn]

    def _query(self, positive: Terms, negative: Terms) -> list[Term]:
        terms = self._terms(positive, 1) + self._terms(negative, -1)
        if not terms:
            raise ValueError("The query is empty; give a word or a vector in positive or negative.")
        return terms

    def _directions(self, queries: list[list[Term]]) -> NDArray[np.float32]:
        weighted = _weighted([term for terms in queries for term in terms])
        starts = [0, *accumulate(map(len, queries[:-1]))]
        return unit(np.add.reduceat(weighted, starts))

    def _terms(self, given: Any, weight: float) -> list[Term]:
        if given is None:
            return []
        given = _unlabeled(given)
        is_vector = isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind == "f"
        if is_vector or isinstance(given, str | bytes) or not isinstance(given, Iterable):
            return [self._term(given, weight)]
        return [
            self._term(*item) if _is_weighted(item) else self._term(item, weight) for item in given
        ]

    def _term(self, item: Any, weight: float) -> Term:
        if not math.isfinite(weight):
            raise ValueError(f"A weight must be finite; got {weight} for {short_repr(item)}.")
        if isinstance(item, np.ndarray):
            return Term(self._vector(item), float(weight), None)
        if not is_word(item):
            raise TypeError(
                "Expected a word (a string or an integer) or a NumPy vector; "
                f"got {short_repr(item)}."
            )
        row = self.get_index(item, -1 if self._has_vector(item) else None)
        return Term(self.get_vector(item), float(weight), row)

    def _vector(self, given: ArrayLike) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            vector = np.asarray(given, np.float32)
        if vector.shape != (self.vector_size,):
            raise ValueError(f"A vector must have shape ({self.vector_size},); got {vector.shape}.")
        if not np.isfinite(vector).all():
            raise ValueError("The vector holds NaN or infinity, or is too large for float32.")
        return vector


def _weighted(terms: list[Term], unit_words: bool = True) -> NDArray[np.float64]:
    """Give a row for each term: its vector times its weight, a word's scaled to length 1 first."""
    rows = np.array([term.vector for term in terms], np.float64)
    if unit_words:
        is_word_term = [term.row is not None for term in terms]
        rows[is_word_term] = unit(rows[is_word_term])
    return rows * np.array([term.weight for term in terms])[:, None]


def _cosine(first: NDArray, second: NDArray) -> float:
    a, b = first.astype(np.float64), second.astype(np.float64)
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def _unlabeled(given: Any) -> Any:
    """Give a Series or DataFrame as an array. Iterating over a DataFrame would give its columns."""
    return given.to_numpy() if hasattr(given, "to_numpy") else given


def _is_weighted(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Real)
