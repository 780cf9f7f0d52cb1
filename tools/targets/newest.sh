# The newest version of each dependency, on Python 3.14. .ci/run has them on 3.15.

build() {
  make_venv 3.14
  build_wheel
  install_wheel --upgrade
}
