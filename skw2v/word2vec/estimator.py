"""Word2VecTransformer."""

from collections.abc import Iterable, MutableSequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skw2v._runtime.seeds import RandomStateLike
from skw2v._runtime.threads import ThreadPool
from skw2v._utils import validation as check
from skw2v._utils.cache import NO_CACHE, CacheMixin, MemoryLike
from skw2v._utils.callbacks import CallbackSupportMixin, FitCallbacks, with_callbacks
from skw2v._utils.fitted_state import all_or_nothing, set_fitted
from skw2v._utils.progress import progress_bar
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.text._base import TextTransformer, warn_caller
from skw2v.text._corpus import EncodedCorpus, TokenTable
from skw2v.text._documents import Token, is_ordered_collection
from skw2v.text._tokenizer import StopWords, TokenizerFunction
from skw2v.vectors import WordVectors
from skw2v.word2vec._collapse import diagnose
from skw2v.word2vec._fitted_state import FittedState, migrate
from skw2v.word2vec._growable import GrowableArray
from skw2v.word2vec._model import Model
from skw2v.word2vec._outcome import Outcome, copy_out, idf_weights
from skw2v.word2vec._parameters import (
    check_parameters,
    check_resumable,
    read_hyperparameters,
    read_options,
)
from skw2v.word2vec._prediction import (
    context_probabilities,
    item_log_probabilities,
    mean_vector,
    rank_items,
)
from skw2v.word2vec._sharing import narrow_to_training, recall, remember
from skw2v.word2vec._token_counts import StoredCounts
from skw2v.word2vec._training import History, Training


class Word2VecTransformer(CacheMixin, CallbackSupportMixin, TextTransformer):
    """Learn word vectors with word2vec, and turn documents into their pooled vectors.

    A document is a string or a list of tokens (strings or integers). Strings are normalised and
    cut into words; token lists are taken as they are. One `random_state` gives bit-identical
    results on any number of threads.

    Parameters
    ----------
    vector_size : int, default=100
        The number of dimensions of a word's vector.
    architecture : {"skipgram", "cbow"}, default="skipgram"
        Whether a word predicts each of its neighbours, or their mean predicts the word. CBOW is
        faster; skip-gram learns more from rare words and small corpora.
    objective : {"negative", "hierarchical", "softmax"}, default="negative"
        Negative sampling, hierarchical softmax, or the full softmax (at most 10,000 words).
    window : int or None, default=5
        How many words on each side are neighbours. A window never crosses documents. None makes
        all of a document's words neighbours, in no order, as for baskets and tags: each epoch pairs
        a word with up to 10 of them at random, and `shrink_window` has no effect.
    shrink_window : bool, default=True
        Draw each position's window size from 1 to `window`, so that near words count more.
    negative : int, default=5
        Negative samples per pair, for `objective="negative"`.
    negative_exponent : float, default=0.75
        The noise distribution, from which negatives are drawn, is the counts raised to this power.
    sample : float or "auto", default="auto"
        The threshold t for subsampling of frequent words: a word of frequency f is kept with
        probability ``(sqrt(f / t) + 1) * t / f``. 0 keeps all.
    min_count : int, default=5
        Rarer words get no vector, and are removed before windows are formed.
    max_vocab_size : int, default=None
        Keep only this many of the commonest words.
    epochs : int or "auto", default="auto"
        Passes over the corpus. "auto" holds some passages out of the first epochs, and shortens
        the fit once their pairs are predicted no better. The later epochs train on everything.
        It trains on if the vectors have not separated.
    learning_rate : float or "auto", default="auto"
        The initial learning rate. "auto" is lower where no token is rare, as in walks and sessions,
        and higher for skip-gram with few `epochs`. CBOW divides an update among the context's
        words, so it needs a higher rate than gensim's CBOW, which gives each the whole.
    min_learning_rate : float, default=1e-4
        The learning rate decays linearly to this over the fit.
    shuffle : bool, default=True
        Train on the documents in a new random order in each epoch, so that a sorted corpus does no
        harm. Long documents are shuffled in parts. False keeps the corpus's order.
    subwords : (int, int), default=None
        The shortest and longest character n-gram, such as (3, 6). A word's vector is then the mean
        of a row of its own and its n-grams' rows, as in fastText, and out-of-vocabulary words get
        vectors too. Integer tokens are refused.
    n_buckets : int, default=2_000_000
        The n-grams are hashed into this many buckets. Only those in use take memory.
    initial_vectors : WordVectors, default=None
        Pretrained vectors of `vector_size` dimensions, to fine-tune. All their words stay in the
        vocabulary, whatever `min_count`, and keep their vectors where the corpus lacks them.
    lowercase : bool, default=True
        Lower-case strings.
    tokenizer : callable, default=None
        Cuts a normalised string into tokens, in place of the built-in tokeniser.
    stop_words : "english" or collection of tokens, default=None
        Tokens to drop, from strings and token lists alike.
    pooling : {"mean", "idf", "sif"}, default="mean"
        A plain mean; a mean weighted by inverse document frequency; or smooth inverse frequency
        weights, followed by removal of the training documents' common component.
    normalize : bool, default=False
        Scale each document's row to unit length.
    handle_unknown : {"ignore", "error"}, default="ignore"
        What `transform` does with a word that has no vector. With subwords, nearly all have one.
    memory : "auto", None, path or joblib.Memory, default="auto"
        Where `fit` keeps its trained embeddings, for other fits that would train the same. "auto"
        shares them among clones in this process, as in a search. A path shares them on disk,
        across processes. None shares nothing, and nor does a fit that has callbacks, or no integer
        `random_state`. No result depends on it.
    n_jobs : int, default=None
        Threads. None is this process's share of the cores.
    random_state : int, RandomState or None, default=None
        Seeds the initialization, shuffling, subsampling, windows and negatives.
    verbose : int, default=0
        1 shows progress bars on standard error.

    Attributes
    ----------
    word_vectors_ : WordVectors
        The words, commonest first, with their vectors (the input embeddings) and counts. Those of
        `initial_vectors` come first, in their own order.
    output_vectors_ : ndarray of shape (n_words, vector_size)
        The output embeddings. Hierarchical softmax has n_words - 1 of them, one for each inner
        node of its Huffman tree.
    loss_curve_ : list of float
        Each epoch's mean loss per pair; NaN if subsampling left the epoch no pair.
    n_pairs_ : int
        Training pairs over the whole fit. For CBOW, a window is one pair.
    epochs_ : int
    learning_rate_ : float
    sample_ : float
        The values used, with "auto" resolved.
    word_weights_ : ndarray of shape (n_words,) or None
        Each word's weight, for "idf" and "sif" pooling.
    common_component_ : ndarray of shape (vector_size,) or None
        The direction that "sif" removes.

    Notes
    -----
    Each word has an input embedding, which is its vector, and training moves these so that they
    predict nearby words. Each epoch subsamples the frequent words, and slides a window over the
    tokens that are left. In skip-gram, the centre's input embedding h predicts each other word of
    the window. In CBOW (continuous bag of words), h is the mean of those words' input embeddings,
    and predicts the centre. With u for an output embedding, stochastic gradient descent minimises
    one of three losses for the word to be predicted:

    - Negative sampling: ``-log sigmoid(h @ u)`` for that word, plus ``-log sigmoid(-h @ u)`` for
      each of `negative` words drawn from the noise distribution.
    - Hierarchical softmax: the sum of ``-log sigmoid(±h @ u)`` over the inner nodes on the word's
      path in a Huffman tree, with the sign of the branch taken.
    - The full softmax: ``-log`` of the word's share of ``exp(h @ u)`` over the vocabulary.

    Unless the corpus is small, pairs are trained in minibatches, which share their negatives and
    have their gradients clipped. Threads own disjoint rows of the embeddings and never race.

    `transform` pools a document's word vectors, as `DocumentPooler` describes.

    References
    ----------
    T. Mikolov, K. Chen, G. Corrado and J. Dean, "Efficient Estimation of Word Representations in
    Vector Space", arXiv:1301.3781, 2013.

    T. Mikolov, I. Sutskever, K. Chen, G. Corrado and J. Dean, "Distributed Representations of Words
    and Phrases and their Compositionality", NIPS, 2013.

    P. Bojanowski, E. Grave, A. Joulin and T. Mikolov, "Enriching Word Vectors with Subword
    Information", TACL, 2017.

    Examples
    --------
    >>> from skw2v import Word2VecTransformer
    >>> from skw2v.datasets import make_two_topic_corpus
    >>> documents = make_two_topic_corpus().documents
    >>> model = Word2VecTransformer(12, random_state=0).fit(documents)
    >>> words = model.word_vectors_
    >>> bool(words.similarity("stock", "bond") > words.similarity("stock", "walked"))
    True
    >>> model.transform(["The stock market.", "We talked and walked."]).shape
    (2, 12)
    """

    loss_curve_: list[float]
    n_pairs_: int
    epochs_: int
    learning_rate_: float
    sample_: float
    _state: FittedState
    #: What `partial_fit` changes in place. While it exists, it has the large attributes and the
    #: counts of `_state`, and they are copied out when they are read or pickled.
    _model: Model
    _pickle_format = 5

    def __init__(
        self,
        vector_size: int = 100,
        *,
        architecture: str = "skipgram",
        objective: str = "negative",
        window: int | None = 5,
        shrink_window: bool = True,
        negative: int = 5,
        negative_exponent: float = 0.75,
        sample: float | str = "auto",
        min_count: int = 5,
        max_vocab_size: int | None = None,
        epochs: int | str = "auto",
        learning_rate: float | str = "auto",
        min_learning_rate: float = 1e-4,
        shuffle: bool = True,
        subwords: tuple[int, int] | None = None,
        n_buckets: int = 2_000_000,
        initial_vectors: WordVectors | None = None,
        lowercase: bool = True,
        tokenizer: TokenizerFunction | None = None,
        stop_words: StopWords = None,
        pooling: str = "mean",
        normalize: bool = False,
        handle_unknown: str = "ignore",
        memory: MemoryLike = "auto",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.vector_size = vector_size
        self.architecture = architecture
        self.objective = objective
        self.window = window
        self.shrink_window = shrink_window
        self.negative = negative
        self.negative_exponent = negative_exponent
        self.sample = sample
        self.min_count = min_count
        self.max_vocab_size = max_vocab_size
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.min_learning_rate = min_learning_rate
        self.shuffle = shuffle
        self.subwords = subwords
        self.n_buckets = n_buckets
        self.initial_vectors = initial_vectors
        self.lowercase = lowercase
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.pooling = pooling
        self.normalize = normalize
        self.handle_unknown = handle_unknown
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @with_callbacks
    def _fit(self, corpus: EncodedCorpus, threads: ThreadPool, X: Any, y: Any) -> None:
        model = Model.untrained(self.initial_vectors, int(self.vector_size))
        options, cache, undo = read_options(self), self._cache(), ExitStack()
        # A callback must see each epoch, and may end the fit at any.
        cache = NO_CACHE if _has_callbacks(self) else narrow_to_training(cache, corpus, options)
        if outcome := recall(cache, model, corpus, options):
            self._set_fitted(outcome, None, threads)
            self._check_outcome()
            return
        training = Training(model, None, corpus, options, False, threads, undo)
        callbacks = FitCallbacks(self, X, _labels(y, corpus), "epoch", training.most_epochs)
        self._train(training, None, callbacks, threads, undo)
        self._check_outcome()
        if training.is_done:
            remember(cache, Outcome.of(training))
        callbacks.end_fit()

    @all_or_nothing
    @with_callbacks
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Make one pass over `X` at a constant `learning_rate`, going on from any fit.

        Counts add up across calls, and a word gets a vector, in a new last row, once it reaches
        `min_count`. The Huffman tree of hierarchical softmax cannot grow: it keeps its first words,
        and warns of the others.

        A document that is passed again is counted again, so five passes over the same documents
        take a word that occurs once past ``min_count=5``. For several passes, call `fit` with
        `epochs`, or close the vocabulary after the first pass as in the example.

        With negative sampling, and without subwords or "sif" pooling, a call costs what its batch
        does. The first after `fit` or unpickling copies the model, and so does reading
        `word_vectors_` after a call. Vectors that were read earlier never change.

        Early calls often leave all vectors pointing one way, so none warns of it. Check
        `collapsed_` after the last.

        Parameters
        ----------
        X : iterable of documents
            Each is a string or a list of tokens.
        y : ignored

        Returns
        -------
        self

        Examples
        --------
        >>> from skw2v import Word2VecTransformer
        >>> from skw2v.datasets import make_two_topic_corpus
        >>> documents = [*make_two_topic_corpus().documents, "stock typo"]
        >>> model = Word2VecTransformer(12, random_state=0).partial_fit(documents)
        >>> model = model.set_params(max_vocab_size=len(model.word_vectors_))
        >>> for _ in range(20):
        ...     model = model.partial_fit(documents)
        >>> "typo" in model.word_vectors_, model.collapsed_
        (False, False)
        """
        self._check_parameters()
        state, history, tokens = self._state if self._is_fitted() else None, None, None
        if state is None:
            model = Model.untrained(self.initial_vectors, int(self.vector_size))
        else:
            model = self._resume_model()
            history = History(state["seed"], state["n_epochs"], self.n_pairs_, self.loss_curve_)
            tokens = TokenTable.of(() if self._can_stream() else model.words)
        with ExitStack() as undo:
            with (
                self._encode(X, fitting=True, earlier=tokens) as corpus,
                ThreadPool(self.n_jobs) as threads,
            ):
                training = Training(model, history, corpus, read_options(self), True, threads, undo)
                callbacks = FitCallbacks(self, X, _labels(y, corpus), "epoch", 1)
                self._train(training, state, callbacks, threads, undo)
            callbacks.end_fit()
            undo.pop_all()
        return self

    @cached_property
    def word_vectors_(self) -> WordVectors:  # type: ignore[override]
        return self._growing_model().word_vectors()

    @cached_property
    def output_vectors_(self) -> NDArray[np.float32]:
        return self._growing_model().outputs.snapshot()

    @cached_property
    def word_weights_(self) -> NDArray[np.float32] | None:  # type: ignore[override]
        return idf_weights(self._growing_model(), self._state)

    @property
    def collapsed_(self) -> bool:
        """Whether the word vectors nearly all point one way, or have hardly been trained.

        Their similarities then say little. `fit` warns of this, and `partial_fit` does not.
        """
        check_is_fitted(self, "word_vectors_")
        return diagnose(self.word_vectors_) is not None

    def predict_context(
        self, word: Token | Iterable[Token], topn: int | None = 10
    ) -> list[tuple[Token, float]]:
        """List the words that the model most expects beside `word`.

        Under hierarchical softmax and the full softmax, all words' probabilities add up to one.
        Under negative sampling, each is the probability that the pair is real and not noise.

        Parameters
        ----------
        word : str, int or list of them
            A list predicts from the mean of its words' vectors, as CBOW does from a window.
            An out-of-vocabulary word raises KeyError, unless subwords give it a vector.
        topn : int or None, default=10
            How many to list. None lists all.

        Returns
        -------
        list of (word, probability), likeliest first
        """
        check_is_fitted(self, "word_vectors_")
        check.check_integer("topn", topn, 0, also=[None])
        vectors, state = self.word_vectors_, self._state
        probabilities = context_probabilities(
            mean_vector(vectors, word),
            self.output_vectors_,
            state["objective"],
            state["huffman_tree"],
        )
        likeliest = np.argsort(-probabilities, kind="stable")[:topn]
        return [(vectors.words[row], float(probabilities[row])) for row in likeliest]

    def recommend(
        self,
        items: str | Iterable[Token],
        topn: int = 10,
        *,
        exclude_seen: bool = True,
        candidates: Iterable[Token] | None = None,
    ) -> list[tuple[Token, float]]:
        """List the items that the model most expects after, or beside, `items`.

        Items are ranked by their probability beside the mean of the last `window` known items, or
        of all if `window` is None. That finds what goes with them, where `most_similar` finds what
        could take their place.

        Parameters
        ----------
        items : list of tokens, or str
            A user's history, oldest first, or a basket. Unknown items are skipped. A string is
            tokenised, unless it is an item.
        topn : int, default=10
            How many to list.
        exclude_seen : bool, default=True
            Leave out everything in `items`.
        candidates : list of tokens, optional
            Recommend only these. Unknown ones are ignored.

        Returns
        -------
        list of (item, score), best first
            The score is the item's log-probability among all items. The list is empty if none of
            `items` is known.

        Examples
        --------
        >>> from skw2v import Word2VecTransformer
        >>> baskets = [["tea", "milk"], ["gin", "tonic"]] * 200
        >>> model = Word2VecTransformer(8, window=None, sample=0, random_state=0).fit(baskets)
        >>> model.recommend(["gin"], topn=1)
        [('tonic', ...)]
        """
        check_is_fitted(self, "word_vectors_")
        check.check_integer("topn", topn, 0)
        check.check_integer("window", self.window, 1, also=[None])
        check.check_flag("exclude_seen", exclude_seen)
        if not (isinstance(items, str) or is_ordered_collection(items)):
            raise TypeError(
                f"items must be a list of items, oldest first; got {check.short_repr(items)}."
            )
        if isinstance(items, str) and items in self.word_vectors_:
            items = [items]
        vectors = self.word_vectors_
        rows = None if candidates is None else vectors._rows_of(candidates, "candidates")
        known = list(filter(vectors._has_vector, self.build_analyzer()(items)))
        if not known:
            return []
        recent = known if self.window is None else known[-int(self.window) :]
        scores = item_log_probabilities(
            self.output_vectors_ @ mean_vector(vectors, recent),
            vectors.counts,
            self.sample_,
            self._state,
        )
        if exclude_seen:
            scores[vectors._rows_of(known, "items")] = -np.inf
        return rank_items(vectors, scores, rows, topn)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        model = state.pop("_model", None)
        if model is None:
            return state
        copies = copy_out(model, self._state)
        return copies | state | {"_state": copies["_state"]}

    @classmethod
    def _migrate(cls, state: dict[str, Any], found: int) -> None:
        migrate(state, found)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_parameters(self)

    def _pretrained_vectors(self) -> WordVectors | None:
        return self.initial_vectors

    def _first_tokens(self) -> TokenTable | None:
        return None if self.initial_vectors is None else TokenTable.of(self.initial_vectors.words)

    def _fitted_words(self) -> WordVectors:
        found = vars(self)
        is_growing = "_model" in found and "word_vectors_" not in found
        return self._model.borrow() if is_growing else super()._fitted_words()

    def _growing_model(self) -> Model:
        check_is_fitted(self, "_model")
        return self._model

    def _can_stream(self) -> bool:
        """Whether `partial_fit` need not read the whole vocabulary. SIF weighs all words anew."""
        return read_hyperparameters(self).needs_few_rows and self.pooling != "sif"

    def _resume_model(self) -> Model:
        """Give the fitted model, if the parameters still suit it."""
        words, state, found = self._fitted_words(), self._state, vars(self)
        check_resumable(self, vector_size=words.vector_size, objective=state["objective"])
        check_resumable(self, subwords=words.subwords)
        if words._subwords:
            check_resumable(self, n_buckets=words._subwords.n_buckets)
        if "_model" not in found:
            stored = StoredCounts(*(cast(Any, state)[name] for name in StoredCounts._fields))
            return Model(words, self.output_vectors_, stored, state["huffman_tree"], state["scale"])
        if "word_vectors_" in found:  # Its holder may have replaced it, or changed the next.
            self._model.inputs = GrowableArray(words.vectors)
        if "output_vectors_" in found:
            self._model.outputs = GrowableArray(self.output_vectors_)
        return self._model

    def _train(
        self,
        training: Training,
        earlier: FittedState | None,
        callbacks: FitCallbacks,
        threads: ThreadPool,
        undo: ExitStack,
    ) -> None:
        """Run the epochs, and set the fitted attributes."""

        def snapshot() -> dict[str, Any]:
            with ExitStack() as always_undo:
                training.trainer.write_back(training.model, always_undo, is_last=False)
                found = self._attributes(Outcome.of(training), earlier, threads)
                model = found.pop("_model", None)
                return found if model is None else copy_out(model, found.pop("_state")) | found

        n_tokens = training.schedule.epochs * training.corpus.n_tokens
        with progress_bar(self.verbose, "Training", n_tokens, " tokens") as bar:
            while not training.is_done:
                callbacks.begin_step()
                training.run_epoch(bar)
                if callbacks.end_step(snapshot):
                    break
        training.trainer.write_back(training.model, undo, is_last=True)
        self._set_fitted(Outcome.of(training), earlier, threads)

    def _set_fitted(
        self, outcome: Outcome, earlier: FittedState | None, threads: ThreadPool
    ) -> None:
        for name in ("_model", "word_vectors_", "output_vectors_", "word_weights_"):
            self.__dict__.pop(name, None)
        set_fitted(self, self._attributes(outcome, earlier, threads))
        self._fitted_words()  # This indexes any new words, before threads may call `transform`.

    def _attributes(
        self, outcome: Outcome, earlier: FittedState | None, threads: ThreadPool
    ) -> dict[str, Any]:
        """Learn the pooling, and give the fitted attributes, or a `_model` for the large ones."""
        model, corpus, rows, *_ = outcome
        found: dict[str, Any]
        if earlier and self._can_stream():
            found = {"_model": model, "_state": earlier, "common_component_": None}
            found |= {} if self.pooling == "idf" else {"word_weights_": None}
        else:
            found = self._text_attributes(corpus, rows, model.word_vectors(), threads, earlier)
            found["output_vectors_"] = model.outputs.snapshot()
            found["_state"] |= model.tokens.store()._asdict()
        return outcome.attributes(found, read_hyperparameters(self), earlier)

    def _check_outcome(self) -> None:
        if not self.n_pairs_:
            raise ValueError(
                f"Subsampling at sample={self.sample_} left no pair of words to train on. "
                "Set sample=0, or add documents."
            )
        if self.initial_vectors is None and (fault := diagnose(self.word_vectors_)):
            warn_caller(
                f"The word vectors {fault}, so their similarities say little. "
                f"Raise epochs (now {self.epochs_}) or learning_rate "
                f"(now {self.learning_rate_:.3g}), subsample less with a larger sample or "
                f"sample=0 (now {self.sample_:.3g}), or add documents.",
                CollapsedEmbeddingWarning,
            )


def _has_callbacks(estimator: Any) -> bool:
    """scikit-learn has no way to ask, and keeps them in a list under a private name."""
    lists = (value for value in vars(estimator).values() if isinstance(value, MutableSequence))
    return any(hasattr(items[0], "on_fit_task_end") for items in lists if items)


def _labels(y: Any, corpus: EncodedCorpus) -> Any:
    """ScoringMonitor scores only if there is a y, so mark the documents as unlabelled."""
    return np.broadcast_to(-1, corpus.n_documents) if y is None else y
