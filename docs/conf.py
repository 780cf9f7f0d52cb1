"""The manual's build: sphinx-build -W docs build/docs"""

from importlib.metadata import version as installed_version

project = "skw2v"
release = installed_version("skw2v")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_title = f"skw2v {release}"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False

# Docstrings give the types in words, and put names between single backticks.
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# The words "of shape" in a type would link to an attribute of that name.
autodoc_default_options = {"exclude-members": "shape", "members": True, "inherited-members": True}
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"


def skip_scikit_learn(app, what, name, member, skip, options):
    """Leave methods that come from scikit-learn, such as `get_params`, to its own manual."""
    return skip or (getattr(member, "__module__", None) or "").startswith("sklearn.")


def setup(app):
    app.connect("autodoc-skip-member", skip_scikit_learn)
