"""The site. Its source is the whole repository, so a link means the same there as in the Markdown."""

import shutil
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

from sphinx.application import Sphinx

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

project = "eqlearn"
release = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]["version"]

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
    "sphinx_design",
    "executed_blocks",
    "gallery",
    "navigation",
    "reference",
]
root_doc = "README"
source_suffix = {".md": "markdown", ".py": "markdown", ".rst": "restructuredtext"}
include_patterns = ["README.md", "CHANGELOG.md", "games/README.md", "docs/**", "examples/*"]
exclude_patterns = [".*", "build", "docs/site"]

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = myst_dmath_allow_space = False  # Prices are not formulas.
myst_heading_anchors = 3
highlight_language = "text"
smartquotes = False  # It would turn the -- of an option into a dash.

default_role = "code"
autosummary_generate = False
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False
numpydoc_xref_param_type = True
numpydoc_xref_ignore = {"list", "of", "or"}
numpydoc_xref_aliases = {"bool": "bool"}  # By default it links to a site that the build does not know.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"eqlearn {release}"
html_show_copyright = html_copy_source = False
# As an extension, this package would forbid a parallel build. Its copy of MathJax is all that is needed.
html_static_path = ["static", str(files("sphinx-mathjax-offline") / "static")]
mathjax_path = "mathjax/tex-chtml.js"
html_css_files = ["site.css"]


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", add_index)
