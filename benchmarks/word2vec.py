"""Word2VecTransformer's whole fit beside gensim's, with the quality of both."""

import tempfile
from pathlib import Path
from statistics import mean, median

from hard_data import HARD_CORPORA
from harness import THREADS, make_parser, print_header, print_row, timed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from word2vec_data import CORPORA, labelled_texts

from skw2v import DocumentPooler, Word2VecTransformer, WordVectors

#: Each is an architecture and an objective.
ALGORITHMS = ["skipgram-negative", "cbow-negative", "cbow-hierarchical", "skipgram-hierarchical"]
SETTINGS = {"window": 5, "sample": 1e-3, "epochs": 5, "min_count": 5}
MOST_EPOCHS = 8


def make_ours(algorithm, vector_size=100, n_jobs=THREADS):
    architecture, objective = algorithm.split("-")
    return Word2VecTransformer(
        vector_size,
        architecture=architecture,
        objective=objective,
        n_jobs=n_jobs,
        random_state=0,
        **SETTINGS,
    )


def time_fits(model, documents, repeats):
    """Give the median seconds, as a number and as text with their range."""
    times = [timed(model.fit, documents)[1] for _ in range(repeats)]
    spread = f" ({min(times):.1f}–{max(times):.1f})" if repeats > 1 else ""
    return median(times), f"{median(times):.1f}{spread}"


def fit_gensim(algorithm, vector_size, **source):
    from gensim.models import Word2Vec

    is_hierarchical = algorithm.endswith("hierarchical")
    return Word2Vec(
        **source,
        **SETTINGS,
        vector_size=vector_size,
        sg=int(algorithm.startswith("skipgram")),
        hs=int(is_hierarchical),
        negative=0 if is_hierarchical else 5,
        workers=THREADS,
    ).wv


def from_gensim(keyed):
    return WordVectors(keyed.index_to_key, keyed.vectors)


def speed(options):
    corpus = CORPORA[options.corpus]()
    documents = corpus.documents[: 10_000 if options.quick else None]
    print(
        f"{options.corpus}: {sum(map(len, documents)):,} tokens, vector size {options.vector_size}"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        path.write_text("".join(" ".join(tokens) + "\n" for tokens in documents), encoding="utf-8")
        sources = {"lists": {"sentences": documents}, "corpus_file": {"corpus_file": str(path)}}
        for number, algorithm in enumerate(options.algorithms):
            model = make_ours(algorithm, options.vector_size)
            ours, text = time_fits(model, documents, options.repeats)
            scores = corpus.score(model.word_vectors_)
            if number == 0:
                print_header(
                    "architecture and objective", "trainer", "seconds", "÷ skw2v's", *scores
                )
            print_row(algorithm, "skw2v", text, "", *figures(scores))
            peers = []
            for mode in [] if options.no_peers else options.modes:
                keyed, theirs = timed(fit_gensim, algorithm, options.vector_size, **sources[mode])
                scores = corpus.score(from_gensim(keyed))
                ratio = f"{theirs / ours:.1f}×"
                print_row("", f"gensim, {mode}", f"{theirs:.1f}", ratio, *figures(scores))
                peers.append((theirs, overall(scores)))
            if peers:
                time_to_score(model, documents, corpus.score, *min(peers), options.repeats)


def time_to_score(model, documents, score, peer_seconds, peer_score, repeats):
    """Time the defaults with the fewest epochs that reach the peer's score."""
    for epochs in range(1, MOST_EPOCHS + 1):
        scores = score(model.set_params(sample="auto", epochs=epochs).fit(documents).word_vectors_)
        if overall(scores) >= peer_score:
            ours, text = time_fits(model, documents, repeats)
            name = f"skw2v's defaults, `epochs={epochs}`"
            return print_row("", name, text, f"{peer_seconds / ours:.1f}×", *figures(scores))
    return print_row("", f"not reached in {MOST_EPOCHS} epochs", "", "", *figures(scores))


def overall(scores):
    """The last score is the mean of any others."""
    return [*scores.values()][-1]


def figures(scores):
    return [f"{score:.3f}" for score in scores.values()]


def hard(options):
    """Quality at each library's defaults, as skw2v's / gensim's, on corpora that repeat."""
    print_header("corpus", *options.algorithms)
    for name in options.corpora:
        corpus, cells = HARD_CORPORA[name](), []
        for algorithm in options.algorithms:
            model = make_ours(algorithm).set_params(sample="auto", epochs="auto")
            fits = [model.fit(corpus.documents).word_vectors_]
            if not options.no_peers:
                fits.append(from_gensim(fit_gensim(algorithm, 100, sentences=corpus.documents)))
            cells.append(" / ".join(figures(corpus.score(vectors))[0] for vectors in fits))
        print_row(name, *cells)


def defaults(options):
    """Test accuracy of the default pipeline, over ten seeds."""
    seeds = range(1 if options.quick else 10)
    print_header("data", "skw2v's mean", "range", "gensim's defaults")
    for name in ("ag_news", "r8", "sms_spam"):
        texts, labels = labelled_texts(name)
        split = train_test_split(texts, labels, stratify=labels, random_state=0)
        ours = [accuracy(Word2VecTransformer(random_state=seed), *split) for seed in seeds]
        theirs = "" if options.no_peers else f"{accuracy(gensim_pooler(split[0]), *split):.3f}"
        print_row(name, f"{mean(ours):.4f}", f"{min(ours):.3f}–{max(ours):.3f}", theirs)


def gensim_pooler(texts):
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    keyed = Word2Vec([simple_preprocess(text) for text in texts], workers=THREADS).wv
    return DocumentPooler(from_gensim(keyed), tokenizer=simple_preprocess)


def accuracy(embedder, train, test, train_labels, test_labels):
    model = make_pipeline(embedder, LogisticRegression(max_iter=1000))
    with threadpool_limits(1):  # These products are too small to share out.
        return model.fit(train, train_labels).score(test, test_labels)


if __name__ == "__main__":
    jobs = {"speed": speed, "hard": hard, "defaults": defaults}
    parser = make_parser(__doc__, jobs)
    parser.add_argument("--corpus", choices=CORPORA, default="wikipedia")
    parser.add_argument("--corpora", nargs="+", choices=HARD_CORPORA, default=list(HARD_CORPORA))
    parser.add_argument("--vector-size", "--width", type=int, default=100)
    parser.add_argument(
        "--algorithms", "--arrangements", nargs="+", choices=ALGORITHMS, default=ALGORITHMS
    )
    modes = ["lists", "corpus_file"]
    parser.add_argument("--modes", nargs="+", choices=modes, default=modes, help="gensim's inputs")
    parser.add_argument("--repeats", type=int, default=3, help="skw2v's fits, for a median time")
    options = parser.parse_args()
    jobs[options.job](options)
