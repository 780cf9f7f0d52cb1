# This machine's own compiler.

build() {
  make_venv 3.11
  build_wheel
  install_wheel
}
