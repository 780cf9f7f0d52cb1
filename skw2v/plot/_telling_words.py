"""The words that tell a group of texts from the others. page/words.js does the same in a page."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skw2v._utils.unspaced import LETTER, count_words
from skw2v.word2vec import Word2VecTransformer

TokenizerFunction = Callable[[str], Iterable[str]]

#: scikit-learn's list, without its words that can be a subject. It lacks the forms of "do", and
#: what is left of contractions that have lost their apostrophes.
STOP_WORDS = ENGLISH_STOP_WORDS - {"bill", "call", "fire", "interest", "mill", "system"} | {
    *("did", "does", "doing", "didn", "doesn", "don", "dont", "im", "isn", "ll", "ve")
}
#: Addresses, tags and entities of the web, which say where a text is from and not what it is about.
MARKUP = r"https?://\S+|(?:<|&lt;)/?[a-zA-Z][^<>]{0,300}?(?:>|&gt;)|&#?[a-zA-Z0-9]+;"
MAX_TEXTS = 40_000
MAX_CHARACTERS = 5_000
#: A telling word is in at least this many times as large a share of the group as of the others.
MIN_RATIO = 2
#: A word is written with its neighbour if this share of its uses in the group have that neighbour.
PHRASE_SHARE = 0.6
PHRASE_SAMPLE = 60
N_CANDIDATES = 20
#: Labels with at least this many words, in the median, are read as texts.
TEXT_WORDS = 4
#: Fewer labels, on a minority of the points, are notes to be seen, however long they are.
MAX_NOTES = 100
#: In scripts without spaces, a word has at most this many characters for each of a token's.
MAX_GROWTH = 3


class TellingWords:
    """Ranks a group's words by p log(p / q), for a word in shares p of it and q of the others."""

    def __init__(
        self, texts: Sequence[str], stops: frozenset[str], tokenizer: TokenizerFunction | None
    ) -> None:
        with_text = np.flatnonzero([bool(text) for text in texts])
        self._rows = np.sort(np.random.default_rng(0).permutation(with_text)[:MAX_TEXTS])
        self._tokens = tokenize((texts[row] for row in self._rows), tokenizer)
        self._texts = texts if tokenizer is None else None
        counts = Counter(chain.from_iterable(map(set, self._tokens)))
        self._words = sorted(
            word for word in counts if isinstance(word, str) and can_tell(word, stops)
        )
        self._ids: dict[str | int, int] = {word: index for index, word in enumerate(self._words)}
        ids = [{self._ids.get(word, -1) for word in tokens} - {-1} for tokens in self._tokens]
        indices = np.fromiter(chain.from_iterable(ids), np.int64)
        self._presence = sparse.csr_array(
            (np.ones(len(indices), np.int32), indices, np.cumsum([0, *map(len, ids)])),
            shape=(len(ids), len(self._words)),
        )
        self._totals = np.bincount(indices, minlength=len(self._words))

    def names(self, clusters: NDArray[np.intp], n_words: int) -> list[str]:
        """Name each cluster. One in which no word stands out gets the empty string."""
        own, names = clusters[self._rows], []
        for cluster in range(clusters.max() + 1):
            members = np.flatnonzero(own == cluster)
            presence = self._presence[members]
            terms: list[list[str]] = []
            for index in self._ranked(presence):
                used = list(chain.from_iterable(terms))
                if len(terms) < n_words and not _repeats(self._words[index], used):
                    holders = members[presence[:, [index]].nonzero()[0]]
                    term = self._phrase(self._words[index], holders, used)
                    terms += [] if _repeats(term[0], used) else [term]
            names.append(", ".join(map(" ".join, terms)))
        return names

    def _ranked(self, presence: sparse.csr_array) -> NDArray[np.intp]:
        size = presence.shape[0]
        ids, counts = np.unique(presence.indices, return_counts=True)
        inside = counts / max(size, 1)
        outside = (self._totals[ids] - counts + 0.5) / (len(self._rows) - size + 1)
        telling = (counts >= 2) & (inside >= MIN_RATIO * outside)
        scores = (inside * np.log(inside / outside))[telling]
        return ids[telling][np.argsort(-scores, kind="stable")[:N_CANDIDATES]]

    def _phrase(self, word: str, holders: NDArray[np.intp], used: list[str]) -> list[str]:
        """Give the word with the neighbour that it mostly has, as "sox" has "red"."""
        holders = holders[:: -(-len(holders) // PHRASE_SAMPLE)]
        if self._texts is not None and LETTER.match(word):
            return [_grown(word, [self._texts[row] for row in self._rows[holders]])]
        sample = [self._tokens[row] for row in holders]
        pairs = Counter(
            pair
            for tokens in sample
            for pair in dict.fromkeys(pairwise(tokens))
            if word in pair and pair[0] != pair[1] and all(each in self._ids for each in pair)
        )
        for pair, count in pairs.most_common(1):
            words = list(map(str, pair))
            is_new = not any(_repeats(each, used) for each in words)
            if is_new and count >= max(3, PHRASE_SHARE * len(sample)):
                return words
        return [word]


def _grown(piece: str, texts: list[str]) -> str:
    """Add to a piece of a word the letters that it mostly has on either side."""
    letter = LETTER.pattern
    for _ in range((MAX_GROWTH - 1) * len(piece)):
        sides = [re.compile(letter + re.escape(piece)), re.compile(re.escape(piece) + letter)]
        found = (dict.fromkeys(side.findall(text)) for side in sides for text in texts)
        longer, count = (Counter(chain.from_iterable(found)).most_common(1) or [("", 0)])[0]
        if count < max(3, PHRASE_SHARE * len(texts)):
            break
        piece = longer
    return piece


def tokenize(texts: Iterable[str], tokenizer: TokenizerFunction | None) -> list[list[str | int]]:
    split, markup = Word2VecTransformer(tokenizer=tokenizer).build_analyzer(), re.compile(MARKUP)
    return [split(markup.sub(" ", text[:MAX_CHARACTERS])) if text else [] for text in texts]


def are_texts(labels: list[str]) -> bool:
    lengths = [count_words(label[:100]) for label in labels if label]
    are_notes = len(lengths) < min(MAX_NOTES, len(labels) / 2)
    return not are_notes and bool(np.median(lengths or 0) >= TEXT_WORDS)


def stop_list(stop_words: str | Collection[str] | None) -> frozenset[str]:
    """Check the stop words, and spell them as the words of a text are spelled."""
    Word2VecTransformer(stop_words=stop_words).build_analyzer()
    if isinstance(stop_words, str):
        return STOP_WORDS
    respell = Word2VecTransformer(tokenizer=str.split).build_analyzer()
    listed = [] if stop_words is None else stop_words
    return frozenset(map(str, respell(" ".join(map(str, listed)))))


def can_tell(word: str, stops: frozenset[str]) -> bool:
    """Rule out numbers, single letters, stop words and their contractions."""
    if len(word) == 1 and word.upper() != word:
        return False
    is_stop = word in stops or word.partition("'")[0] in stops
    is_negation = "not" in stops and word.endswith("n't")
    return not (is_stop or is_negation) and any(map(str.isalpha, word))


def _repeats(word: str, used: list[str]) -> bool:
    """Tell whether the word is among those used but for its ending, as "prices" and "price"."""
    pairs = (sorted([word, other], key=len) for other in used)
    return any(
        (short in long if LETTER.match(short) else short == long)
        or (len(short) >= 3 and long.startswith(short) and len(long) - len(short) < 4)
        for short, long in pairs
    )
