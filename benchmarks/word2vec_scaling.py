"""How a word2vec fit scales with threads and tokens, and how near it comes to the hardware."""

import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import THREADS, make_parser, peak_megabytes, print_header, print_row, timed
from sklearn.base import clone
from threadpoolctl import threadpool_limits
from word2vec import ALGORITHMS, make_ours
from word2vec_data import wikipedia, wikipedia_lines

from skw2v import LineCorpus
from skw2v._runtime.threads import ThreadPool
from skw2v.exceptions import CollapsedEmbeddingWarning
from skw2v.word2vec._trainer import Trainer


def thread_scaling(options):
    documents = wikipedia(stop=10_000 if options.quick else None).documents
    print_header(
        "architecture and objective",
        "seconds on 1 thread",
        f"on {THREADS}",
        "gain",
        "bit-identical",
        "serial seconds",
        "tasks at once",
        "bound on 32 cores",
    )
    for algorithm in options.algorithms:
        fits = [make_ours(algorithm, n_jobs=n) for n in (1, THREADS)]
        one = timed(fits[0].set_params(epochs=options.epochs).fit, documents)[1]
        all_, shared = time_shared_work(fits[1].set_params(epochs=options.epochs), documents)
        same = np.array_equal(*(fit.word_vectors_.vectors for fit in fits))
        serial, at_once = all_ - shared, tasks_at_once(fits[1], documents)
        bound = one / (serial + (one - serial) / at_once)  # Amdahl's law
        print_row(
            algorithm,
            *(f"{one:.1f}", f"{all_:.1f}", f"{one / all_:.2f}×", same),
            *(f"{serial:.1f}", f"{at_once:.1f}", f"{bound:.1f}×"),
        )


def time_shared_work(model, documents):
    """Fit, and give the seconds in all and those in which every thread had work."""
    shared_seconds, run_on_each = [], ThreadPool.run_on_each

    def timed_run(*args, **kwargs):
        start = time.perf_counter()
        run_on_each(*args, **kwargs)
        shared_seconds.append(time.perf_counter() - start)

    with patch.object(ThreadPool, "run_on_each", timed_run):
        return timed(model.fit, documents)[1], sum(shared_seconds)


def tasks_at_once(model, documents):
    """The mean parallelism of a fit's first rounds: their work over their critical path."""
    found = []

    def measure_rounds(trainer, *args):
        plan, rounds = trainer.plan, trainer.rounds.of_epoch(0, 0)
        measure = batch_parallelism if plan.span else block_parallelism
        found.extend(measure(plan, this.tokens) for this in islice(rounds, 20))
        return 0.0, 1

    with patch.object(Trainer, "run_epoch", measure_rounds), warnings.catch_warnings():
        warnings.simplefilter("ignore", CollapsedEmbeddingWarning)  # Nothing is trained.
        clone(model).set_params(epochs=1, memory=None).fit(documents)
    return np.mean(found)


def batch_parallelism(plan, tokens):
    """A round's windows, over those of the busiest output partition in each batch."""
    n = plan.n_partitions
    n_batches = -(-len(tokens) // (n * plan.span))
    batches = np.arange(len(tokens)) * n * n_batches // len(tokens) % n_batches
    windows = np.zeros((n_batches, n))
    np.add.at(windows, (batches[tokens >= 0], plan.output_partition[tokens[tokens >= 0]]), 1)
    return windows.sum() / windows.max(axis=1).sum()


def block_parallelism(plan, tokens):
    """A round's pairs, over those in the heaviest chain of blocks that wait on each other."""
    n = plan.n_partitions
    pairs = np.zeros((n, n))
    for gap in range(1, plan.params.window + 1):
        left, right = tokens[:-gap], tokens[gap:]
        real = (left >= 0) & (right >= 0)
        partitions = plan.input_partition[left[real]], plan.input_partition[right[real]]
        np.add.at(pairs, partitions, 1 - (gap - 1) / plan.params.window)
    pairs = pairs + pairs.T
    rows, row_ends, column_ends = np.arange(n), np.zeros(n), np.zeros(n)
    for diagonal in range(n):
        columns = rows ^ diagonal
        row_ends = np.maximum(row_ends, column_ends[columns]) + pairs[rows, columns]
        column_ends[columns] = row_ends
    return pairs.sum() / row_ends.max()


def matrix_product_gflops():
    """The best float32 rate of BLAS on large matrices, which stands for the cores' FMA peak."""
    a = np.ones((3072, 3072), np.float32)
    with threadpool_limits(THREADS):
        return 2 * len(a) ** 3 / min(timed(np.matmul, a, a)[1] for _ in range(5)) / 1e9


def kernel(options):
    """The arithmetic rate of skip-gram with negative sampling."""
    documents = wikipedia(stop=10_000 if options.quick else None).documents
    model = make_ours("skipgram-negative").set_params(epochs=options.epochs)
    seconds = time_shared_work(model, documents)[1]
    # Each score takes a dot product and two scaled additions.
    flops = model.n_pairs_ * (1 + model.negative) * 3 * 2 * model.vector_size
    rate, peak = flops / seconds / 1e9, matrix_product_gflops()
    print_header("the kernel", "a large matrix product", "share")
    print_row(f"{rate:.0f} GFLOP/s", f"{peak:.0f} GFLOP/s", f"{rate / peak:.0%}")


def fit_file(path, algorithm, epochs, min_count):
    model = make_ours(algorithm).set_params(epochs=epochs, min_count=min_count)
    seconds = timed(model.fit, LineCorpus(path))[1]
    vectors = model.word_vectors_
    embeddings = (vectors.vectors.nbytes + model.output_vectors_.nbytes) / 1e6
    return seconds, f"{len(vectors):,}", f"{embeddings:.0f}", f"{peak_megabytes():.0f}"


def tokens(options):
    """One corpus, then the same ten times over, with min_count raised to keep its vocabulary.

    Each row is the run of median time, of three.
    """
    text = "".join(wikipedia_lines(stop=10_000 if options.quick else None))
    print_header(
        "architecture and objective",
        "tokens",
        "seconds",
        "ratio",
        "words",
        "embeddings, MB",
        "peak, MB",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        for algorithm in options.algorithms:
            times = []
            for copies in (1, 10):
                with path.open("w", encoding="utf-8") as file:
                    file.writelines([text] * copies)
                with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
                    job = partial(fresh.submit, fit_file, path, algorithm, options.epochs)
                    runs = sorted(job(5 * copies).result() for _ in range(3))
                seconds, *sizes = runs[1]
                times.append(seconds)
                size = f"{copies * (text.count(' ') + text.count(chr(10))) / 1e6:.0f}M"
                print_row(algorithm, size, f"{seconds:.1f}", f"{seconds / times[0]:.1f}×", *sizes)


if __name__ == "__main__":
    jobs = {"threads": thread_scaling, "kernel": kernel, "tokens": tokens}
    parser = make_parser(__doc__, jobs)
    parser.add_argument(
        "--algorithms", "--arrangements", nargs="+", choices=ALGORITHMS, default=ALGORITHMS
    )
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    jobs[options.job](options)
