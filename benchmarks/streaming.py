"""Phrases from a file, partial_fit and the transform of one text, beside gensim."""

import multiprocessing
import tempfile
import timeit
from pathlib import Path
from statistics import median

import numpy as np
from harness import THREADS, make_parser, peak_megabytes, print_header, print_row, timed
from pooling import split
from word2vec_data import wikipedia_lines

from skw2v import LineCorpus, PhraseTransformer, Word2VecTransformer


def find_phrases(library, path):
    """Give the phrases, the tokens after joining them, the seconds of each, and the MB added."""
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    before = peak_megabytes()
    if library == "skw2v":
        lines = LineCorpus(path, pretokenized=True)
        model, fitting = timed(PhraseTransformer().fit, lines)
        found, joined = model.phrases_, model.transform(lines)
    else:
        lines = LineSentence(str(path), max_sentence_length=10**9)
        model, fitting = timed(lambda: Phrases(lines).freeze())
        found, joined = model.phrasegrams, model[lines]
    n_tokens, joining = timed(sum, map(len, joined))
    return set(found), n_tokens, fitting, joining, peak_megabytes() - before


def phrases(options):
    print_header("", "phrases", "not skw2v's", "tokens left", "fit's seconds", "transform's", "MB")
    with tempfile.TemporaryDirectory() as folder:
        path, ours = Path(folder, "corpus.txt"), None
        path.write_text("".join(wikipedia_lines(stop=20_000 if options.quick else None)), "utf-8")
        for library in ["skw2v"] if options.no_peers else ["skw2v", "gensim"]:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                found, n_tokens, *seconds, megabytes = pool.apply(find_phrases, (library, path))
            ours = ours or found
            counts = [f"{n:,}" for n in (len(found), len(found - ours), n_tokens)]
            print_row(library, *counts, *[f"{s:.2f}" for s in seconds], f"{megabytes:.0f}")


def partial_fit(options):
    """Wikipedia's words, and as many made-up ones as reach the size, are fitted first."""
    from gensim.models import Word2Vec

    documents = [line.split() for line in wikipedia_lines(stop=12_000)]
    first, batches = (
        documents[:10_000],
        [documents[i : i + 100] for i in range(10_000, 11_000, 100)],
    )
    n_real = len({word for document in first for word in document})
    print_header("words", "skw2v's ms", "gensim's, `train` alone", "with `build_vocab`")
    for n_words in [50_000] if options.quick else [50_000, 500_000]:
        made_up = [f"#{i}" for i in range(n_words - n_real)]
        corpus = first + [made_up[i : i + 100] for i in range(0, len(made_up), 100)]
        ours = Word2VecTransformer(min_count=1, sample=1e-3, n_jobs=THREADS).partial_fit(corpus)
        times = [[timed(ours.partial_fit, batch)[1] for batch in batches]]
        if not options.no_peers:
            theirs = Word2Vec(corpus, min_count=1, sg=1, epochs=1, workers=THREADS)
            growing, training = [], []
            for batch in batches:
                growing.append(timed(theirs.build_vocab, batch, update=True)[1])
                training.append(timed(theirs.train, batch, total_examples=100, epochs=1)[1])
            times += [training, np.add(growing, training)]
        print_row(f"{n_words:,}", *[f"{1e3 * median(seconds):.1f}" for seconds in times])


def one_text(options):
    from gensim.models import KeyedVectors

    print_header("texts", "words each", "skw2v's µs", "NumPy's", "ratio")
    for name in ("sms_spam", "ag_news"):
        train, test, _, _ = split(name, options.quick)
        model = Word2VecTransformer(epochs=5, random_state=0).fit(train)
        keyed = KeyedVectors(100)
        keyed.add_vectors(list(model.word_vectors_.words), model.word_vectors_.vectors)
        # With punctuation gone, the peer finds the same words by `split`.
        tokens = map(model.build_analyzer(), test[:300])
        tokens = [words for words in tokens if any(word in keyed for word in words)]
        texts = list(map(" ".join, tokens))

        def ours(model=model, texts=texts):
            return [model.transform([text])[0] for text in texts]

        def theirs(keyed=keyed, texts=texts):
            return [
                np.mean([keyed[word] for word in text.lower().split() if word in keyed], axis=0)
                for text in texts
            ]

        np.testing.assert_allclose(ours(), theirs(), atol=1e-5)
        own, peer = (1e6 * median(timeit.repeat(f, number=1)) / len(texts) for f in (ours, theirs))
        length = np.mean(list(map(len, tokens)))
        print_row(name, f"{length:.0f}", f"{own:.0f}", f"{peer:.0f}", f"{own / peer:.2f}×")


if __name__ == "__main__":
    jobs = {"phrases": phrases, "partial-fit": partial_fit, "one-text": one_text}
    options = make_parser(__doc__, jobs).parse_args()
    jobs[options.job](options)
