"""Settings for the manual's site: `sphinx-build -W --keep-going -q docs build/manual`. It needs no network."""

import accentadapt

project = "accentadapt"
release = accentadapt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["speech"]
nitpicky = True

# Headings get the anchors that a repository host gives them, so one link works in both places.
myst_heading_anchors = 3
# Curly quotes would change the strings that a reader copies from a docstring. Dashes and dots are still typeset.
smartquotes_action = "De"

# Docstrings mark code with single backticks.
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "accentadapt"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False


def shorten_defaults(app, what, name, value, options, signature, returns):
    """Some options show `...` as their default, which Sphinx would spell out."""
    return signature and signature.replace("=Ellipsis", "=..."), returns


def setup(app):
    app.connect("autodoc-process-signature", shorten_defaults)
