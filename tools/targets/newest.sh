# The newest Python that wheels are built for, and the newest version of each dependency.

build() {
  make_venv 3.14
  build_wheel
  install_wheel --upgrade
}
