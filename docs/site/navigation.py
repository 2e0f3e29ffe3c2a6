"""Make the sidebar from the README's table of tasks, so that the pages are listed in one place."""

import re

from sphinx.application import Sphinx


def toctree(pages: list[str], caption: str = "") -> str:
    """Return the Markdown that puts `pages` in the sidebar."""
    return "\n".join(
        ["", "```{toctree}", ":hidden:", f":caption: {caption}" if caption else "", *pages, "```", ""]
    )


def add_sidebar(app: Sphinx, name: str, source: list[str]) -> None:
    if name == app.config.root_doc:
        manual = source[0].partition("## Manual")[2]
        for task, links in re.findall(r"^\| (.+?) \| (\[.+) \|$", manual, re.MULTILINE):
            source[0] += toctree(re.findall(r"\]\((.+?)\.md\)", links), task)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_sidebar)
    return {"parallel_read_safe": True}
