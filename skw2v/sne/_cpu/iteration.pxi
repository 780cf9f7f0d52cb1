# One iteration, as stages of tasks. A task covers a fixed span of points or slots and writes its
# own partial sums, so no result depends on which thread ran it.

cdef enum Stage:
    FIT_GRID  # One task, with FFT interpolation only: fit the grid to the points.
    LOAD  # Build the span's Barnes-Hut cells or strata, or spread charges on a copy of the grid.
    MERGE  # One task: build the cells above the spans, or add up the copies of the grid.
    FORCES  # Sum the attraction and the repulsion.
    # With Q normalised per row (asne), pair (i, j) repels by w / Zi + w / Zj. The next three
    # stages add the second term, as the repulsion of charges 1 / Zj.
    ROW_LOAD
    ROW_MERGE
    ROW_FORCES
    REDUCE  # One task: add up the partial sums.
    UPDATE  # Combine the forces into the gradient, and update the map.


cdef Py_ssize_t count_stage_tasks(State* s, Descent* d, Stage stage) noexcept nogil:
    if stage == FIT_GRID:
        return s.grid.min_spacing > 0
    if ROW_LOAD <= stage <= ROW_FORCES and not s.by_row:
        return 0
    return 1 if stage == MERGE or stage == ROW_MERGE or stage == REDUCE else d.n_spans


cdef void run_task(
    State* s, Descent* d, Stage stage, Py_ssize_t span, int32_t* scratch
) noexcept nogil:
    cdef Py_ssize_t start = span << 2 * d.span_level
    cdef Py_ssize_t stop = min(s.padded, start + (<Py_ssize_t>1 << 2 * d.span_level))
    cdef const float* charges = s.charges if stage == LOAD else s.row_charges
    cdef bint interpolates = s.grid.min_spacing > 0
    cdef bint samples = s.sampler.n_sources > 0
    if d.reuses and stage < FORCES:
        return
    if stage == LOAD and (s.cells == NULL and not samples or s.by_row):
        copy_columns(s, start, stop)
    if stage == FIT_GRID:
        fit_grid(s, min(d.n_spans, <Py_ssize_t>MAX_GRID_COPIES))
    elif stage == LOAD or stage == ROW_LOAD:
        if samples:
            load_strata(s, charges, start, stop)
        elif interpolates and span < s.grid.n_copies:
            spread_charges(s, charges, span)
        elif not interpolates and s.cells != NULL:
            load_leaves(s, charges, start, stop)
            merge_levels(s, 1, d.span_level + 1, start, stop)
    elif stage == MERGE or stage == ROW_MERGE:
        if interpolates:
            add_grid_copies(&s.grid)
            if s.kernel == GAUSSIAN:
                convolve_gaussian(s)
        elif s.cells != NULL:
            merge_levels(s, d.span_level + 1, s.depth, 0, s.padded)
    elif stage == FORCES:
        sum_forces(s, d, start, min(stop, s.n), scratch, partials_of(s, d, span))
    elif stage == ROW_FORCES:
        add_repulsion(s, s.row_charges, start, min(stop, s.n), scratch)
    elif stage == REDUCE:
        reduce_partials(s, d, <float*>scratch + s.padded)
        d.reuses = d.alternates and not d.reuses
        s.sampler.key = draw(s.sampler.key, 0)
    elif stage == UPDATE:
        compute_gradient(s, d, start, min(stop, s.n))
        if d.moves:
            scale_steps(s, d, start, min(stop, s.n))
            update_map(d, s.points, start * s.stride, stop * s.stride)
