# Google Colab's Python and its versions of our dependencies, from pip-freeze.txt in
# github.com/googlecolab/backend-info. The install fails if skw2v would upgrade one of them.

build() {
  make_venv 3.13
  build_wheel
  install_wheel distributed==2026.8.0 joblib==1.6.0 matplotlib==3.10.0 numpy==2.1.3 pandas==2.2.3 \
    polars==1.35.2 pyarrow==23.0.1 scikit-learn==1.6.1 scipy==1.16.3 \
    threadpoolctl==3.7.0 tqdm==4.67.3
}
