"""The training kernels against their NumPy twin, and against the gradient of each loss."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_expit, log_softmax
from word2vec_cases import ALL, PRACTICAL, each_algorithm, each_practical
from word2vec_twin import Twin, draw, private_negatives

from skw2v._runtime.dispatch import INSTRUCTION_SETS, Kernels, use_instruction_set
from skw2v._runtime.threads import ThreadPool
from skw2v.word2vec import _plan
from skw2v.word2vec._embeddings import Embeddings
from skw2v.word2vec._huffman import build_tree
from skw2v.word2vec._parameters import Hyperparameters
from skw2v.word2vec._partitions import assign_partitions
from skw2v.word2vec._plan import make_plan
from skw2v.word2vec._rounds import Round

kernels = Kernels("skw2v.word2vec._cpu.train")
N_WORDS, KEYS = 40, (0x1234567890ABCDEF, 0xFEDCBA0987654321)
COUNTS = 4000 // np.arange(3, 3 + N_WORDS)


def plan_for(architecture, objective, vector_size, n_partitions, window=3, shrink=True, negative=5):
    params = Hyperparameters(architecture, objective, vector_size, window, shrink, negative, 0.75)
    tree = build_tree(COUNTS) if objective == "hierarchical" else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            _plan,
            "choose_partitions",
            lambda _objective, kept_counts, *rest: assign_partitions(kept_counts, n_partitions),
        )
        return make_plan(params, COUNTS, COUNTS.astype(float), tree, 1000)


def random_embeddings(plan, mean=0):
    rows, vector_size = np.arange(N_WORDS), plan.params.vector_size
    embeddings = Embeddings(rows, rows[: len(plan.output_rows)], vector_size, np.ones(N_WORDS), 0)
    rng = np.random.default_rng(vector_size)
    for matrix in (embeddings.inputs, embeddings.outputs):
        matrix[:, :vector_size] = (
            rng.normal(mean, size=(len(matrix), vector_size)) * 0.7 / vector_size**0.25
        )
    return embeddings


def random_round(n_tokens, reach):
    rng = np.random.default_rng(n_tokens)
    tokens = rng.choice(N_WORDS, n_tokens, p=COUNTS / COUNTS.sum()).astype(np.int32)
    tokens[rng.random(n_tokens) < 0.1] = -1
    halo = min(reach, n_tokens // 4)
    return Round(tokens, halo, n_tokens - halo, 2**33, 0, 1, rng.random(n_tokens) < 0.1)


def train(plan, this, rates, n_threads=1, mean=0):
    embeddings = random_embeddings(plan, mean)
    kernel = kernels.RoundTrainer(plan, embeddings.inputs, embeddings.outputs, n_threads)
    kernel.load(this, *KEYS, *rates)
    with ThreadPool(n_threads) as threads:
        threads.run_on_each(kernel.work)
    assert not embeddings.inputs[:, plan.params.vector_size :].any()
    assert not embeddings.outputs[:, plan.params.vector_size :].any()
    return (*embeddings.take(), *kernel.totals())


def assert_matches_twin(plan, n_tokens):
    this, rates = random_round(n_tokens, plan.reach), (0.04, 0.01)
    twin = Twin(plan, *random_embeddings(plan).take(), this, *KEYS, *rates)
    assert twin.n_pairs
    for name in INSTRUCTION_SETS:
        with use_instruction_set(name):
            inputs, outputs, loss, n_pairs = train(plan, this, rates, min(3, plan.n_partitions))
        np.testing.assert_allclose(inputs, twin.inputs, atol=2e-5, err_msg=name)
        np.testing.assert_allclose(outputs, twin.outputs, atol=2e-5, err_msg=name)
        assert (loss, n_pairs) == (pytest.approx(twin.loss, rel=1e-5), twin.n_pairs)


PATHS = [(*pair, 1) for pair in ALL] + [(*pair, 4) for pair in PRACTICAL]
each_path = pytest.mark.parametrize(("architecture", "objective", "n_partitions"), PATHS)


@each_path
def test_every_vector_size_matches_the_twin(architecture, objective, n_partitions):
    for vector_size in [*range(1, 68), 100, 209, 300, 385]:
        assert_matches_twin(plan_for(architecture, objective, vector_size, n_partitions), 16)


@each_practical
@pytest.mark.parametrize("n_partitions", [1, 2, 8, 32])
def test_a_long_round_matches_the_twin(algorithm, n_partitions):
    assert_matches_twin(plan_for(**algorithm, vector_size=20, n_partitions=n_partitions), 500)


@each_path
@pytest.mark.parametrize(("window", "shrink"), [(1, True), (4, False), (60, True), (5000, False)])
def test_windows_match_the_twin(architecture, objective, n_partitions, window, shrink):
    assert_matches_twin(plan_for(architecture, objective, 9, n_partitions, window, shrink), 70)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("n_partitions", [1, 2])
@pytest.mark.parametrize("negative", [1, 4, 6, 10, 17])
def test_any_number_of_negatives_matches_the_twin(architecture, n_partitions, negative):
    assert_matches_twin(plan_for(architecture, "negative", 9, n_partitions, negative=negative), 200)


@each_algorithm
@pytest.mark.usefixtures("instruction_set")
def test_an_update_goes_down_the_gradient_of_the_loss(algorithm):
    plan, rate = plan_for(**algorithm, vector_size=6, n_partitions=1, window=2, shrink=False), 1e-3
    if plan.params.architecture == "cbow":
        this, input_words, target = Round(np.int32([7, 30, 2, 7]), 2, 3, 0, 0, 1), [7, 30, 7], 2
        key = draw(KEYS[1], 2)
    else:
        this, input_words, target = Round(np.int32([7, 2]), 0, 1, 0, 0, 1), [7], 2
        key = draw(draw(KEYS[1], 0), 1)

    def loss(flat):
        matrix = flat.reshape(-1, 6)
        scores = matrix[N_WORDS:] @ matrix[input_words].mean(axis=0)
        if plan.noise:
            negatives = private_negatives(plan, target, key)
            return -log_expit(scores[target]) - log_expit(-scores[negatives]).sum()
        if plan.paths:
            steps, bounds = plan.paths
            path = steps[bounds[target] : bounds[target + 1]]
            return -log_expit(np.where(path % 2, -1, 1) * scores[path // 2]).sum()
        return -log_softmax(scores)[target]

    before = np.vstack(random_embeddings(plan).take()).ravel().astype(float)
    inputs, outputs, reported, n_pairs = train(plan, this, (rate, rate))
    assert (reported, n_pairs) == (pytest.approx(loss(before), rel=1e-5), 1)
    gradient = approx_fprime(before, loss)
    assert np.abs(gradient).max() > 0.1
    update = np.vstack([inputs, outputs]).ravel() - before
    np.testing.assert_allclose(update / rate, -gradient, atol=1e-3)


@pytest.mark.usefixtures("instruction_set")
def test_the_published_loss_of_one_pair():
    plan = plan_for("skipgram", "negative", 1, n_partitions=1, window=1, negative=2)
    first, second = private_negatives(plan, 2, draw(draw(KEYS[1], 0), 1))
    embeddings = Embeddings(plan.input_rows, plan.output_rows, 1, np.ones(N_WORDS), 0)
    embeddings.inputs[7, 0], embeddings.outputs[[2, first, second], 0] = 1, (0.5, -0.5, 0)
    kernel = kernels.RoundTrainer(plan, embeddings.inputs, embeddings.outputs, 1)
    kernel.load(Round(np.int32([7, 2]), 0, 1, 0, 0, 1), *KEYS, 0.05, 0.05)
    kernel.work()
    assert kernel.totals() == (pytest.approx(1.641301, abs=2e-6), 1)


@pytest.mark.parametrize(
    ("architecture", "objective", "negative", "limits"),
    [
        ("skipgram", "negative", 5, {"inputs", "targets", "negatives"}),
        ("skipgram", "negative", 12, {"inputs", "targets", "negatives"}),
        ("skipgram", "hierarchical", 5, {"nodes", "top", "contexts"}),
        ("cbow", "negative", 5, {"targets", "negatives", "contexts"}),
        ("cbow", "negative", 12, {"targets", "negatives", "contexts"}),
        ("cbow", "hierarchical", 5, {"top", "contexts"}),
    ],
)
@pytest.mark.usefixtures("instruction_set")
def test_clipped_gradients_match_the_twin(architecture, objective, negative, limits):
    """Runs of tokens with aligned vectors reach every limit."""
    plan, rates = plan_for(architecture, objective, 20, 2, negative=negative), (0.2, 0.1)
    tokens = np.repeat(random_round(30, 0).tokens, 5)
    this = Round(tokens, 0, len(tokens), 0, 0, 1)
    twin = Twin(plan, *random_embeddings(plan, mean=2).take(), this, *KEYS, *rates)
    assert twin.clipped >= limits
    inputs, outputs, *_ = train(plan, this, rates, 2, mean=2)
    np.testing.assert_allclose(inputs, twin.inputs, atol=1e-3)
    np.testing.assert_allclose(outputs, twin.outputs, atol=1e-3)
