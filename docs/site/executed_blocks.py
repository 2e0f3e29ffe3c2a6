"""Run each page's Python blocks in turn, and show what they print and draw.

A block marked `py` rather than `python` needs something that the build does not have, and is not run.
"""

import io
import shutil
import traceback
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from docutils import nodes
from matplotlib import pyplot
from sphinx.application import Sphinx
from sphinx.util import logging

FIGURES = "build/figures"


def run_page(app: Sphinx, page: nodes.document) -> None:
    """Run the blocks in one namespace, in an empty folder beside a copy of games/."""
    name = app.env.docname
    if app.env.doc2path(name).suffix != ".md":
        return
    blocks = [block for block in page.findall(nodes.literal_block) if block.get("language") == "python"]
    namespace = {"__name__": Path(name).name}
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(app.srcdir / "games", "games")
        for block in blocks:
            try:
                with redirect_stdout(io.StringIO()) as printed:
                    exec(compile(block.astext(), f"{name}.md, block at line {block.line}", "exec"), namespace)
            except Exception:
                logging.getLogger(__name__).error(traceback.format_exc(), location=block)
                app.env.note_reread()  # Or the next build would pass on its cache.
                pyplot.close("all")
                return
            text = printed.getvalue().rstrip()
            shown = [nodes.literal_block(text, text, language="text", classes=["output"])] if text else []
            shown += _figures(app.srcdir, f"{name.replace('/', '-')}-{block.line}")
            block.parent.insert(block.parent.index(block) + 1, shown)


def _figures(root: Path, stem: str) -> Iterator[nodes.image]:
    (root / FIGURES).mkdir(parents=True, exist_ok=True)
    for number in pyplot.get_fignums():
        file = f"{FIGURES}/{stem}-{number}.png"
        pyplot.figure(number).savefig(root / file)
        yield nodes.image(uri=f"/{file}", alt="The figure that this block draws")
    pyplot.close("all")


def setup(app: Sphinx) -> dict[str, bool]:
    matplotlib.use("agg")
    app.connect("doctree-read", run_page, priority=100)  # Before Sphinx collects the images.
    return {"parallel_read_safe": True}
