# The types that the training kernels share. A row is one embedding, in `inputs` or in `outputs`.
# A group is a minibatch of pairs that share their negatives. Partitions and blocks are defined in
# ../_partitions.py, rounds in ../_rounds.py, and batches in batches.pxi.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef enum:
    MAX_PARTITIONS = 32
    GROUP = 16  # pairs that share negatives: more would be faster, but two seeds would agree less
    TILE = 5  # negatives at a time: as many as sixteen registers hold, with their updates
    MAX_CONTEXTS = 10  # words of a window that are trained on its centre's path at once
    PATHS_LISTED = 128  # at a time
    MAX_SPAN = 64  # the consecutive windows that one task of a batch takes
    AHEAD = 8  # rows between a prefetch and its use
    COUNTER_GAP = 8  # int64s between counters, so that each has its own cache line

cdef enum Objective:
    NEGATIVE
    HIERARCHICAL
    SOFTMAX

cdef struct Alias:  # a cell of Walker's alias table
    uint32_t threshold
    int32_t[2] words  # for a draw under the threshold, and for the rest

cdef struct Model:
    float* inputs  # the input embeddings: the word vectors
    float* outputs  # the output embeddings, against which they are scored
    Py_ssize_t stride  # floats from a row to the next: whole cache lines
    Py_ssize_t dim  # vector_size, rounded up to whole SIMD vectors; the padding stays zero
    int32_t n_words
    int32_t window
    int32_t reach  # the window, or the longest document if that is shorter
    bint shrink_window
    bint is_cbow
    Objective objective
    # Threads never share a row, because they work on different partitions of the vocabulary.
    int n_partitions
    const uint8_t* input_partition
    const uint8_t* output_partition
    Py_ssize_t span  # the most windows for each task of a batch
    Py_ssize_t span_rows  # the rows of Shared.batch_rows that each task has
    Py_ssize_t ring_mask  # one less than the rows of Scratch.ring, which are a power of two
    # Negative sampling: partition p draws from noise[noise_bounds[p]:noise_bounds[p + 1]].
    int32_t n_negatives
    const Alias* noise
    const int32_t* noise_bounds
    const float* noise_weights
    # Hierarchical softmax: word w's path is paths[path_bounds[w]:path_bounds[w + 1]], root first,
    # each step as 2 * node + branch. The top of the Huffman tree has n_partitions - 1 nodes,
    # and output partition p is a subtree that hangs from it at depth top_depths[p].
    const int32_t* paths
    const int64_t* path_bounds
    const int32_t* top_depths
    const int32_t* top_nodes
    const int32_t* top_places  # at [top node, partition], its depth on their paths, or -1

cdef struct Round:
    const int32_t* tokens  # rows after subsampling, with -1 after each document
    const uint8_t* is_margin  # for each token, whether it is context only; NULL if none is
    Py_ssize_t n_tokens
    Py_ssize_t start  # The centres are tokens[start:stop]. The rest is context only.
    Py_ssize_t stop
    int64_t position  # of tokens[0] in the epoch
    uint64_t window_key
    uint64_t noise_key
    double first_rate
    double last_rate

cdef struct Pair:
    int32_t input_row  # the input word, or in CBOW the row that holds a window's mean
    int32_t target  # the word to predict

cdef struct Window:  # tokens[start:stop], less the centre
    int32_t start
    int32_t stop

cdef struct Centre:  # of a window in a batch
    int32_t position  # in the round's tokens
    Window window
    int32_t row  # of its mean in batch_rows, or where its pairs start in pair_rows

cdef struct WordWeight:  # a word, and its number of pairs or the sum of its shares of means
    int32_t word
    float weight

cdef struct TokenSum:  # where the terms of a token's gradient lie in a batch
    WordWeight share
    int32_t row  # the first in batch_rows. CBOW has one, and skip-gram one for each pair.

cdef struct Shared:  # what the threads of one round share
    int64_t* counters  # zero at first
    double* losses  # a sum for each task of a phase, 8 apart
    int64_t* pair_counts
    Window* windows
    # Blocks
    Pair* pairs
    # Batches: for each window, then for each token that a task's windows reach
    float* batch_rows
    int32_t* pair_rows  # skip-gram: the row for each pair's gradient
    Centre* centres
    uint8_t* centre_partitions
    TokenSum* token_sums
    uint8_t* sum_partitions
    # The top of the Huffman tree: by partition, the summed gradients, and Σ|h|², 16 apart
    float* top_sums
    float* top_squares

cdef struct Scratch:  # one per thread
    int first_own  # The thread prefers tasks first_own:last_own, whose rows are in its cache.
    int last_own
    float* blank  # a row of zeros to pad a short group with; masked updates add zero to it
    float* negatives
    float* gradients  # GROUP rows
    float* ring  # CBOW: running sums for the tokens around a window
    # Listed rows: output rows, with their labels as signs; input rows, and where their gradients
    # go; where the updates of the top nodes go.
    float** rows
    float* signs
    float** contexts
    float** results
    float** top_sums
    # For each score: its partial sums by lane, its value, and in a matrix of scores its sign.
    float* sums
    float* values
    float* score_signs
    Pair* pairs
    Pair* changes  # a row to add, and its word's place in `word_weights`
    int32_t* next_rows  # by token, where its next pair's gradient goes
    float* token_weights
    WordWeight* word_weights  # a hash table, whose empty cells weigh nothing


cdef inline float rate_at(const Round* this, double fraction) noexcept nogil:
    return this.first_rate + (this.last_rate - this.first_rate) * fraction
