# The oldest Python, and the oldest version of each dependency that pyproject.toml allows.

build() {
  make_venv 3.11
  build_wheel
  run_python - >"$folder/oldest.txt" <<'PYTHON'
import tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
for requirements in project["dependencies"], *project["optional-dependencies"].values():
    print(*(line.replace(">=", "==") for line in requirements), sep="\n")
PYTHON
  install_wheel --constraints "$folder/oldest.txt"
}
