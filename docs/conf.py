"""The settings of the Sphinx site. Building it needs no network."""

import imblearn_eus

project = "imblearn-eus"
author = copyright = "The imblearn-eus developers"
release = imblearn_eus.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "sphinxarg.ext"]
html_theme = "furo"
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of an option into a dash.

autodoc_typehints = "none"  # The docstrings give the types.
autodoc_default_options = {
    "members": True,
    # Methods that come from these classes are documented by scikit-learn and Python.
    "inherited-members": "BaseEstimator,ClassifierMixin,TransformerMixin,"
    "_MetadataRequester,BaseException,Objective",
    "exclude-members": "set_fit_request,set_score_request,set_transform_request,"
    "set_output,best_threshold,shortfall",
}
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"


def _escape_shapes(app, what, name, obj, options, lines):
    # In "of shape (n_features_in_,)", reST would take the last underscore for a link.
    lines[:] = [line.replace("_in_,)", r"_in\_,)") for line in lines]


def setup(app):
    """Escape the docstrings before numpydoc reads them."""
    app.connect("autodoc-process-docstring", _escape_shapes, priority=100)
