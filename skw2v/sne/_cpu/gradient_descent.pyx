"""Gradient descent on a map, for all four methods and both solvers.

The included files hold the parts. Start at iteration.pxi, and see gradient.pxi for the formulas.
"""

from libc.float cimport FLT_MAX
from libc.math cimport expf, log, powf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from skw2v._runtime.simd cimport (
    LANES, differs, inlined_void, load, muladd, prefetch, prefetch_to_write, splat, store,
    total, totals, vabs, vec, vexp, vlog, vmax, vmin, where_less,
)
from skw2v._runtime.random_streams cimport draw
from skw2v._runtime.tasks cimport advance, claim, wait_for
from skw2v._runtime.selection cimport move_least_first


cdef extern from "quad.h" nogil:
    enum: QUADS
    ctypedef float quad

    quad load_quad(const float* p)
    void store_quad(float* p, quad a)
    quad quad_of(float a, float b, float c, float d)
    quad splat_quad(float x)
    quad root_quad(quad a)
    quad least_quad(quad a, quad b)
    quad greatest_quad(quad a, quad b)
    float quad_max(quad a)
    float quad_total(quad a)
    float greatest_where(quad a, quad present)
    vec quads_at(const float* base, int64_t stride, const int32_t* at)
    int32_t* append_lanes(
        int32_t* end, const int32_t* at, int32_t stride, int32_t first, unsigned mask
    )
    vec fast_reciprocal(vec a)

cdef extern from "gather.h" nogil:
    void gather_2d(const float* points, const int32_t* at, vec* axes)
    void gather_3d(const float* points, const int32_t* at, vec* axes)
    void gather_fours(const float* base, int64_t stride, const int32_t* at, vec* out)
    vec add_whole_parts(vec a, int32_t stride, int32_t* at)

cdef extern from "lane_mask.h" nogil:
    unsigned lanes_at_most(vec a, vec b)

include "state.pxi"
include "output_kernels.pxi"
include "attraction.pxi"
include "exact_forces.pxi"
include "barnes_hut.pxi"
include "fft_interpolation.pxi"
include "importance_sampling.pxi"
include "sampled_forces.pxi"
include "specialization.pxi"
include "gradient.pxi"
include "momentum.pxi"
include "iteration.pxi"
include "new_rows.pxi"

N_LANES = LANES


cdef void* address(array) except? NULL:
    cdef const unsigned char[::1] raw
    if array is None:
        return NULL
    raw = memoryview(array).cast("B")
    return <void*>&raw[0]


cdef class CompiledSolver:
    """Runs on the arrays of a `Solver`, which must outlive it and never replace them."""

    cdef State state
    cdef Descent descent

    def __init__(self, solver):
        cdef State* s = &self.state
        cdef Descent* d = &self.descent
        s.n, s.n_components = solver.n_points, solver.n_components
        s.padded, s.stride = solver.points.shape
        s.kernel = GAUSSIAN if solver.method.gaussian else CAUCHY if solver.dof == 1 else STUDENT
        s.dof, s.by_row, s.depth = solver.dof, solver.method.by_row, solver.depth
        s.points = <float*>address(solver.points)
        s.charges = <float*>address(solver.charges)
        s.point_at = <int32_t*>address(solver.point_at)
        s.slot_of = <int32_t*>address(solver.slot_of)
        s.columns = <float*>address(solver.columns)
        s.cells = <float*>address(solver.cells)
        if s.cells != NULL:
            clear_cells(s)
        s.grid.nodes, s.grid.capacity = <float*>address(solver.nodes), len(solver.nodes)
        s.attraction = <float*>address(solver.attraction)
        s.repulsion = <float*>address(solver.repulsion)
        s.densities = <float*>address(solver.densities)
        s.row_charges = <float*>address(solver.row_charges)
        s.stiffness = <float*>address(solver.stiffness)
        if solver.strata is not None:
            s.sampler.strata = <float*>address(solver.strata)
            s.sampler.padded_strata = solver.strata.shape[1]
            s.sampler.stratum_size = solver.stratum_size
            s.sampler.by_charge = <int32_t*>address(solver.by_charge)
        d.step_scales = <float*>address(solver.step_scales)
        d.span_level = solver.span_level
        d.self_weight = solver.self_weight
        d.n_spans = len(solver.partials) - 1
        d.partials = <double*>address(solver.partials)
        d.gradient = <float*>address(solver.gradient)
        d.velocity = <float*>address(solver.velocity)
        d.gains = <float*>address(solver.gains)

    def set_sums(self, values, indptr, neighbors, Py_ssize_t n_sources, bint alternates):
        """Take the attraction from this matrix, which must live until the next is set.

        With `n_sources`, sample the repulsion, with about so many for each group. With
        `alternates`, the second of the coming iterations, the fourth and so on reuse it.
        """
        self.state.affinities = <float*>address(values)
        self.state.indptr = <int64_t*>address(indptr)
        self.state.neighbors = <int32_t*>address(neighbors)
        self.state.sampler.n_sources = n_sources
        self.descent.alternates, self.descent.reuses = alternates, False

    def set_accuracy(self, float theta_sq, float tiny_radius_sq, float cutoff):
        """Set the accuracy of Barnes-Hut; see State."""
        cdef State* s = &self.state
        s.theta_sq, s.tiny_radius_sq, s.cutoff = theta_sq, tiny_radius_sq, cutoff

    def set_grid(self, float spacing):
        """Use FFT interpolation with this grid spacing or, if it is zero, Barnes-Hut."""
        self.state.grid.min_spacing = spacing

    def describe_grid(self):
        """Return the height, width and spacing of a 1-D or 2-D grid, as it was last fitted."""
        return self.state.grid.sizes[1], self.state.grid.sizes[0], self.state.grid.spacing

    def set_update(
        self, float learning_rate, float exaggeration, float momentum, float max_step,
        float min_gain, bint recenters,
    ):
        """Make iterations update the map, with these settings."""
        cdef Descent* d = &self.descent
        d.learning_rate, d.exaggeration, d.momentum = learning_rate, exaggeration, momentum
        d.max_step, d.with_kl, d.moves = max_step, False, True
        d.min_gain, d.recenters = min_gain, recenters

    def set_evaluation(self):
        """Make iterations compute the KL divergence and its gradient, and not update the map."""
        self.descent.exaggeration, self.descent.with_kl, self.descent.moves = 1, True, False

    def split(self, uint64_t[::1] keys, Py_ssize_t leaf):
        """Put points (the low half of each key) in k-d tree order, down to runs of `leaf`."""
        with nogil:
            split_slots(self.state.points, self.state.stride, &keys[0], keys.shape[0], leaf)

    def count_tasks(self):
        """Return the number of tasks in an iteration."""
        cdef int stage, count = 0
        for stage in range(<int>UPDATE + 1):
            count += count_stage_tasks(&self.state, &self.descent, <Stage>stage)
        return count

    def run(self, int64_t[:, ::1] counters, int64_t end, int32_t[::1] scratch):
        """Share tasks with other threads, until `end` are done. Both counters start equal."""
        cdef int64_t task, index, size, per_iteration = self.count_tasks()
        cdef int stage
        with nogil:
            while True:
                task = claim(&counters[0, 0])
                if task >= end:
                    break
                index = task % per_iteration
                for stage in range(<int>UPDATE + 1):
                    size = count_stage_tasks(&self.state, &self.descent, <Stage>stage)
                    if index < size:
                        break
                    index -= size
                wait_for(&counters[1, 0], task - index)
                run_task(&self.state, &self.descent, <Stage>stage, index, &scratch[0])
                advance(&counters[1, 0])

    def embed_new_rows(
        self, const int32_t[:, ::1] neighbors, const float[:, ::1] weights, int32_t[::1] scratch,
        float[:, ::1] out,
    ):
        """Embed new rows. The LOAD and MERGE stages must have run."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(out.shape[0]):
                embed_new_row(
                    &self.state, &neighbors[row, 0], &weights[row, 0], neighbors.shape[1],
                    &scratch[0], &out[row, 0],
                )
