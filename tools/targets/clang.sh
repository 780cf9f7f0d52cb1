# Debian's Clang.

build() {
  need_debian clang
  make_venv 3.12
  CC=clang build_wheel
  install_wheel
}
