"""Run the scripts in examples/, make a page of each, and turn the list in its README into cards."""

import ast
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from navigation import toctree
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util import logging

INDEX = "examples/README"
ENTRY = re.compile(r"^- \[(?P<title>.+?)\]\((?P<stem>\w+)\.py\): (?P<summary>.+)\n", re.MULTILINE)


def outputs(root: Path, stem: str) -> Path:
    return root / "build" / "examples" / stem


def run_example(root: Path, script: Path) -> None:
    """Run `script` as a user would, in a folder of its own, unless it has not changed since its last run."""
    folder = outputs(root, script.stem)
    printed = folder / "printed.txt"
    if printed.exists() and printed.stat().st_mtime > script.stat().st_mtime:
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    start, settings = time.monotonic(), os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    command = [sys.executable, "-W", "error::RuntimeWarning", script]
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, encoding="utf-8")
    if done.returncode or not done.stdout:
        raise ExtensionError(f"{script.name} failed or printed nothing:\n{done.stderr}")
    printed.write_text(done.stdout, "utf-8")
    logging.getLogger(__name__).info("ran %s in %.0f s", script.name, time.monotonic() - start)


def run_examples(app: Sphinx, env: BuildEnvironment, outdated: list[str]) -> None:
    scripts = [path for path in map(env.doc2path, outdated) if path.suffix == ".py"]
    with ThreadPoolExecutor(app.parallel or 1) as pool:
        list(pool.map(lambda script: run_example(app.srcdir, script), scripts))


def figures(root: Path, stem: str) -> list[str]:
    return [f"/{file.relative_to(root).as_posix()}" for file in sorted(outputs(root, stem).glob("*.png"))]


def example_page(root: Path, stem: str, code: str) -> str:
    """Return a page of the script's docstring, figures, output and code."""
    entries = ENTRY.finditer((root / f"{INDEX}.md").read_text("utf-8"))
    title = next((entry["title"] for entry in entries if entry["stem"] == stem), None)
    if title is None:
        raise ExtensionError(f"list {stem}.py in {INDEX}.md")
    module = ast.parse(code)
    body = "\n".join(code.splitlines()[module.body[0].end_lineno :]).strip()
    printed = (outputs(root, stem) / "printed.txt").read_text("utf-8")
    parts = [
        f"# {title}",
        ast.get_docstring(module),
        *(f"![{title}]({file})" for file in figures(root, stem)),
        f"```{{code-block}} text\n:class: output\n\n{printed}```",
        f"Run it with `python examples/{stem}.py`, or {{download}}`download it <{stem}.py>`.",
        f"````python\n{body}\n````",
    ]
    return "\n\n".join(parts)


def index_page(root: Path, listing: str) -> str:
    """Return `listing` with a grid of cards in the place of each list."""

    def card(entry: re.Match[str]) -> str:
        thumbnail = "".join(f":img-top: {file}\n" for file in figures(root, entry["stem"])[:1])
        link = f":link: {entry['stem']}\n:link-type: doc\n"
        return f"```{{grid-item-card}} {entry['title']}\n{link}{thumbnail}\n{entry['summary']}\n```\n"

    def grid(entries: re.Match[str]) -> str:
        return f"````{{grid}} 1 2 2 3\n:gutter: 2\n\n{ENTRY.sub(card, entries[0])}````\n"

    stems = [entry["stem"] for entry in ENTRY.finditer(listing)]
    return re.sub(f"(?:{ENTRY.pattern})+", grid, listing, flags=re.MULTILINE) + toctree(stems)


def write_page(app: Sphinx, name: str, source: list[str]) -> None:
    path = app.env.doc2path(name)
    if name == INDEX:
        for script in path.parent.glob("*.py"):
            app.env.note_dependency(script)  # Its figure is the thumbnail.
        source[0] = index_page(app.srcdir, source[0])
    elif path.suffix == ".py":
        source[0] = example_page(app.srcdir, path.stem, source[0])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("env-before-read-docs", run_examples)
    app.connect("source-read", write_page)
    return {"parallel_read_safe": True}
