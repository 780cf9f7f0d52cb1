"""Hands a fit's arrays to the training kernels, one round at a time."""

from cython cimport final
from libc.stdint cimport int32_t, int64_t, uint8_t, uintptr_t

from skw2v._runtime.simd cimport LANES
from skw2v._runtime.tasks cimport claim

import numpy as np

from skw2v._runtime.memory import aligned_zeros, round_up

include "model.pxi"
include "phases.pxi"
include "windows.pxi"
include "row_products.pxi"
include "sgd_update.pxi"
include "clipping.pxi"
# The objectives
include "logistic_loss.pxi"
include "negative_sampling.pxi"
include "shared_negatives.pxi"
include "path_products.pxi"
include "hierarchical_softmax.pxi"
include "softmax.pxi"
include "objectives.pxi"
# The architectures
include "skipgram.pxi"
include "cbow.pxi"
# The two ways to share a round among threads
include "blocks.pxi"
include "batches.pxi"


@final
cdef class RoundTrainer:
    """Trains `inputs` and `outputs` in place, as `plan` says, on up to `n_threads` threads.

    Call `load`, then `work` from any number of those threads, then `totals`. All memory is
    allocated here, for rounds of at most plan.round_size centres.
    """

    cdef Model model
    cdef Round this
    cdef Shared shared
    cdef Scratch* scratches
    cdef int64_t n_started
    cdef int n_threads
    cdef Py_ssize_t round_size, halo
    cdef list arrays  # Keeps alive what the structs point to.
    cdef object loaded, counters, losses, pair_counts

    def __init__(self, plan, float[:, ::1] inputs, float[:, ::1] outputs, int n_threads):
        assert plan.n_partitions <= MAX_PARTITIONS and plan.span <= MAX_SPAN
        assert inputs.shape[1] == outputs.shape[1] == round_up(plan.params.vector_size, 16)
        self.arrays = [inputs, outputs]
        self.n_threads, self.round_size, self.halo = n_threads, plan.round_size, plan.reach
        self.model.inputs, self.model.outputs = &inputs[0, 0], &outputs[0, 0]
        self.model.n_words, self.model.stride = inputs.shape[0], inputs.shape[1]
        self.read_plan(plan)
        self.allocate_shared(plan)
        self.allocate_scratches(plan)

    cdef void* hold(self, array, dtype) except NULL:
        array = np.ascontiguousarray(array, dtype)
        self.arrays.append(array)
        return <void*><uintptr_t>array.ctypes.data

    cdef void* allocate(self, Py_ssize_t n, size_t item_size) except NULL:
        return self.hold(aligned_zeros(round_up((n + 1) * item_size, 64), np.uint8), np.uint8)

    cdef read_plan(self, plan):
        cdef Model* model = &self.model
        params = plan.params
        model.dim, model.reach = round_up(params.vector_size, LANES), plan.reach
        model.window, model.shrink_window = params.window, params.shrink_window
        model.is_cbow = params.architecture == "cbow"
        model.n_partitions, model.span = plan.n_partitions, plan.span
        n_around = 2 * plan.reach
        model.span_rows = plan.span + n_around if model.is_cbow else plan.span * n_around
        model.ring_mask = (1 << (2 * plan.reach + 1).bit_length()) - 1 if plan.span else 0
        model.input_partition = <uint8_t*>self.hold(plan.input_partition, np.uint8)
        model.output_partition = <uint8_t*>self.hold(plan.output_partition, np.uint8)
        model.objective = SOFTMAX
        if plan.noise is not None:
            model.objective = NEGATIVE
            model.n_negatives = params.negative
            model.noise = <Alias*>self.hold(plan.noise.cells, np.uint32)
            model.noise_bounds = <int32_t*>self.hold(plan.noise.bounds, np.int32)
            model.noise_weights = <float*>self.hold(plan.noise.weights, np.float32)
        elif plan.paths is not None:
            model.objective = HIERARCHICAL
            model.paths = <int32_t*>self.hold(plan.paths.steps, np.int32)
            model.path_bounds = <int64_t*>self.hold(plan.paths.bounds, np.int64)
            model.top_depths = <int32_t*>self.hold((plan.top.depths >= 0).sum(axis=0), np.int32)
            model.top_nodes = <int32_t*>self.hold(plan.top.nodes, np.int32)
            model.top_places = <int32_t*>self.hold(plan.top.depths, np.int32)

    cdef Py_ssize_t count_sums(self):
        """The most tokens that the windows of a batch reach."""
        if not self.model.span:
            return 0
        return self.model.n_partitions * (self.model.span + 2 * self.model.reach)

    cdef allocate_shared(self, plan):
        cdef Shared* shared = &self.shared
        cdef Py_ssize_t n_partitions = plan.n_partitions
        cdef Py_ssize_t row_size = self.model.stride * sizeof(float)
        n_counters = (2 + MAX_PARTITIONS) * COUNTER_GAP + 3 * MAX_PARTITIONS
        self.counters = aligned_zeros(n_counters, np.int64)
        self.losses = aligned_zeros(8 * n_partitions, np.float64)
        self.pair_counts = aligned_zeros(n_partitions * n_partitions * n_partitions, np.int64)
        shared.counters = <int64_t*>self.hold(self.counters, np.int64)
        shared.losses = <double*>self.hold(self.losses, np.float64)
        shared.pair_counts = <int64_t*>self.hold(self.pair_counts, np.int64)
        n_centres = n_partitions * MAX_SPAN
        n_windows = max(plan.round_size + plan.reach, n_centres)
        shared.windows = <Window*>self.allocate(n_windows, sizeof(Window))
        if plan.span:
            n_sums = self.count_sums()
            n_rows = n_partitions * self.model.span_rows
            shared.batch_rows = <float*>self.allocate(n_rows, row_size)
            shared.pair_rows = <int32_t*>self.allocate(n_rows, sizeof(int32_t))
            shared.centres = <Centre*>self.allocate(n_centres, sizeof(Centre))
            shared.centre_partitions = <uint8_t*>self.allocate(n_centres, 1)
            shared.token_sums = <TokenSum*>self.allocate(n_sums, sizeof(TokenSum))
            shared.sum_partitions = <uint8_t*>self.hold(
                np.full(n_sums + 64, NO_PARTITION), np.uint8
            )
            shared.top_sums = <float*>self.allocate(n_partitions * n_partitions, row_size)
            shared.top_squares = <float*>self.allocate(16 * n_partitions, sizeof(float))
        elif n_partitions > 1:
            shared.pairs = <Pair*>self.allocate(2 * plan.reach * plan.round_size, sizeof(Pair))

    cdef allocate_scratches(self, plan):
        # The lists also have room for what is prefetched or padded past their ends.
        cdef bint lists_paths = plan.span and plan.paths is not None
        cdef Py_ssize_t n_listed = PATHS_LISTED if lists_paths else 1
        cdef Py_ssize_t n_rows = ROWS_AHEAD + max((n_listed + 1) * plan.most_rows, MAX_SPAN)
        cdef Py_ssize_t n_contexts = max(AHEAD, RESULTS_AHEAD) + 2 + n_listed * 2 * plan.reach
        cdef Py_ssize_t n_scores = 16 + (MAX_CONTEXTS if lists_paths else 1) * plan.most_rows
        cdef Py_ssize_t stride = self.model.stride
        cdef Scratch* scratch
        cdef int thread
        self.scratches = <Scratch*>self.allocate(self.n_threads, sizeof(Scratch))
        for thread in range(self.n_threads):
            scratch = &self.scratches[thread]
            scratch.first_own = split_point(plan.n_partitions, thread, self.n_threads)
            scratch.last_own = split_point(plan.n_partitions, thread + 1, self.n_threads)
            scratch.blank = <float*>self.allocate(stride, sizeof(float))
            scratch.negatives = <float*>self.allocate(TILE * stride, sizeof(float))
            scratch.gradients = <float*>self.allocate(GROUP * stride, sizeof(float))
            scratch.ring = <float*>self.allocate((self.model.ring_mask + 1) * stride, sizeof(float))
            scratch.rows = <float**>self.allocate(n_rows, sizeof(float*))
            scratch.signs = <float*>self.allocate(n_rows, sizeof(float))
            scratch.contexts = <float**>self.allocate(n_contexts, sizeof(float*))
            scratch.results = <float**>self.allocate(n_contexts, sizeof(float*))
            scratch.top_sums = <float**>self.allocate(plan.most_rows, sizeof(float*))
            scratch.sums = <float*>self.allocate(n_scores * LANES, sizeof(float))
            scratch.values = <float*>self.allocate(n_scores, sizeof(float))
            scratch.score_signs = <float*>self.allocate(n_scores, sizeof(float))
            scratch.pairs = <Pair*>self.allocate(self.count_sums() + 8, sizeof(Pair))
            scratch.changes = <Pair*>self.allocate(
                plan.n_partitions * self.model.span_rows, sizeof(Pair)
            )
            scratch.next_rows = <int32_t*>self.allocate(self.count_sums(), sizeof(int32_t))
            scratch.token_weights = <float*>self.allocate(self.count_sums(), sizeof(float))
            scratch.word_weights = <WordWeight*>self.allocate(
                CELLS_PER_TOKEN * self.count_sums(), sizeof(WordWeight)
            )

    def load(self, this, window_key, noise_key, double first_rate, double last_rate):
        """Make `this` the round to work on."""
        cdef const int32_t[::1] tokens = this.tokens
        cdef const uint8_t[::1] is_margin = this.is_margin
        assert 0 <= this.start <= self.halo
        assert this.start < this.stop <= min(this.start + self.round_size, tokens.shape[0])
        assert tokens.shape[0] <= this.stop + self.halo
        assert is_margin is None or is_margin.shape[0] == tokens.shape[0]
        self.loaded = this
        self.this = Round(
            &tokens[0], NULL, tokens.shape[0], this.start, this.stop, this.position,
            window_key, noise_key, first_rate, last_rate,
        )
        if is_margin is not None:
            self.this.is_margin = &is_margin[0]
        self.n_started = 0
        for array in (self.counters, self.losses, self.pair_counts):
            array.fill(0)

    def work(self):
        """Work on the round, until it has no task left."""
        cdef int64_t thread = claim(&self.n_started)
        cdef Scratch* scratch = &self.scratches[thread]
        assert thread < (self.n_threads if self.model.n_partitions > 1 else 1)
        with nogil:
            if self.model.n_partitions == 1 and self.model.is_cbow:
                cbow_in_order(&self.model, &self.this, &self.shared, scratch)
            elif self.model.n_partitions == 1:
                skipgram_in_order(&self.model, &self.this, &self.shared, scratch)
            elif self.model.span:
                train_in_batches(&self.model, &self.this, &self.shared, scratch)
            else:
                train_in_blocks(&self.model, &self.this, &self.shared, scratch)

    def totals(self):
        """Give the finished round's summed loss and its number of pairs."""
        return float(self.losses.sum()), int(self.pair_counts.sum())
