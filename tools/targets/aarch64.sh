# A cross build for 64-bit Arm, on conda-forge's Python under qemu-user.

export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
# The first core of Graviton and Ampere servers. The default has SVE, which is slow to emulate.
export QEMU_CPU=neoverse-n1
export OPENBLAS_NUM_THREADS=1

# Emulated arithmetic is too slow for whole fits, so these are the kernels beside their NumPy twins.
tests=(
  tests/compatibility
  tests/runtime/test_{dispatch,memory,seeds}.py
  tests/text/test_{encode,pooling}.py
  tests/word2vec/test_kernels.py::test_{any_number_of_negatives_matches,clipped_gradients_match}_the_twin
  tests/neighbors/test_quantized_scan.py::test_no_neighbor_is_lost
  tests/neighbors/test_exact.py::test_the_dense_search_matches_its_twin
  tests/sne/test_{affinities,fft_convolution}.py
  tests/sne/test_solver.py::test_{exact_forces_match_their_twin,a_point_at_the_origin_feels_no_empty_cell}
  tests/sne/test_solver.py::test_interpolation_gives_gaussian_forces
  tests/sne/test_sampled_forces.py::test_with_every_point_a_source_the_forces_match_their_twin
)

build() {
  need_debian qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  need_conda "$folder/host" --platform linux-aarch64 python=3.12 libstdcxx
  make_venv 3.12
  cross_file linux aarch64 aarch64-linux-gnu
  cross_build_wheel 3.12 linux-aarch64 .cpython-312-aarch64-linux-gnu.so include/python3.12
  install_wheel --python-platform aarch64-manylinux_2_36 \
    --target "$folder/host/lib/python3.12/site-packages"

  # Python takes this script for itself, so the processes that it starts are emulated too.
  printf '#!/bin/sh\nexec qemu-aarch64 -0 "$0" "%s" "$@"\n' "$folder/host/bin/python3.12" \
    >"$folder/host/bin/emulated"
  chmod +x "$folder/host/bin/emulated"
}

run_python() { "$folder/host/bin/emulated" -P "$@"; }
