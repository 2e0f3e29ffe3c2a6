"""Links and docstring examples. `make docs` runs the pages' blocks and the scripts in examples/."""

import doctest
import importlib
import re

import pytest

from tests.support import ROOT

PAGES = sorted(page for folder in (".", "docs", "examples", "games") for page in (ROOT / folder).glob("*.md"))
MODULES_WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "eqlearn").rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_s_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page_and_the_gallery_every_example():
    readme, gallery = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "examples/README.md")
    )
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    assert [script.name for script in ROOT.glob("examples/*.py") if f"({script.name})" not in gallery] == []


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_docstring_examples(module):
    assert doctest.testmod(importlib.import_module(module)).failed == 0
