"""Write the reference from what the package exports, and refuse a docstring without Parameters or Returns."""

import dataclasses
import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType

from navigation import toctree
from numpydoc.docscrape import NumpyDocString, Parameter
from numpydoc.validate import validate
from sphinx.application import Sphinx
from sphinx.util import logging

import eqlearn

INDEX = "docs/reference"
GROUPS = {
    "Finding and certifying": ["search", "certificates"],
    "Games": ["games"],
    "Samples and distributions": ["queries", "distributions", "point_clouds"],
    "Exact analysis": ["analysis"],
    "Playing": ["engine"],
    "Files and reports": ["io", "reports"],
    "Errors": ["core"],
}
"""The pages of top-level names, by the packages that define them. Each submodule has its own."""

PLUMBING = {
    *(
        "allows",
        "answer_call",
        "answer_calls",
        "call_in_turn",
        "check_bounds",
        "checked_strategies",
        "differs",
    ),
    *("losses", "payoff_expression", "presuming_no_noise", "query", "seen_within", "table_of", "where"),
    *("add", "batches", "guidance", "summary", "write_if_due", "writing", "bot"),
    *("inner_horizon", "marks", "note_size", "plan", "regret_order", "samples_per_action", "scale"),
    *("span_and_horizon", "start", "steps", "tuned", "check_horizon", "splitter", "uniforms"),
    *("geometry", "inset", "nearest", "point_at", "points_at", "position_of", "room", "support", "values"),
    *("headroom", "moved", "normals_at", "span"),
    *("compact", "disputes", "note", "part", "relative_to_likeliest"),
}
"""Methods through which the parts of eqlearn call each other. docs/learners.md has those of a new learner."""

CHECKS = {"GL08", "PR01", "PR02", "RT01"}
"""No docstring; a parameter that is missing, or unknown; no Returns."""


def exports(module: ModuleType) -> Iterator[tuple[str, str]]:
    """Yield the title of a page, and a full name that goes on it."""
    titles = {package: title for title, packages in GROUPS.items() for package in packages}
    for name in module.__all__:
        value = getattr(module, name)
        if (module.__name__, name) == ("eqlearn.learners.schedules", "Schedule"):
            continue  # eq.learners has it too.
        if inspect.ismodule(value):
            yield from exports(value)
        elif module is eqlearn:
            yield titles[value.__module__.split(".")[1]], f"eqlearn.{name}"
        else:
            yield module.__name__.replace("eqlearn", "eq"), f"{module.__name__}.{name}"


def members(kind: type) -> dict[str, object]:
    """The methods and documented properties that are meant for users, with inherited ones."""
    return {
        name: value
        for name, value in inspect.getmembers(kind)
        if not name.startswith("_")
        and name not in PLUMBING
        and (
            (inspect.isroutine(value) and (getattr(value, "__module__", "") or "").startswith("eqlearn"))
            or (isinstance(value, property) and value.__doc__)
        )
    }


def attributes(kind: type) -> list[Parameter]:
    """The Attributes in the docstrings of a class and its bases, each name once."""
    docstrings = (
        inspect.cleandoc(base.__doc__ or "") for base in kind.__mro__ if "eqlearn" in base.__module__
    )
    found: dict[str, Parameter] = {}
    for entry in (entry for text in docstrings for entry in NumpyDocString(text)["Attributes"]):
        found.setdefault(entry.name, entry)
    return list(found.values())


def show_all_fields(
    app: Sphinx, what: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Give a result the Attributes of its bases too, which is where `gap_bound` and `samples` are."""
    if what == "class" and dataclasses.is_dataclass(value) and attributes(value):
        docstring = NumpyDocString("\n".join(lines))
        docstring["Attributes"] = attributes(value)
        lines[:] = str(docstring).splitlines()


def faults(name: str) -> Iterator[str]:
    """Yield what the docstrings of `name` and its methods lack."""
    value = pkgutil.resolve_name(name)
    # A result lists its fields as Attributes, and nobody calls the constructor of one or of a base class.
    is_never_called = inspect.isabstract(value) or (dataclasses.is_dataclass(value) and attributes(value))
    checks = CHECKS - {"PR01"} if is_never_called else CHECKS
    yield from (f"{name}: {fault}" for code, fault in validate(name)["errors"] if code in checks)
    for member, method in members(value).items() if inspect.isclass(value) else ():
        # An override without a docstring shows that of its base, which is checked there.
        if inspect.isroutine(method) and (method.__doc__ or not inspect.getdoc(method)):
            yield from faults(f"{name}.{member}")


def page(title: str, names: list[str]) -> str:
    lines = [title, "=" * len(title), "", ".. autosummary::", "   :nosignatures:", ""]
    lines += [f"   ~{name}" for name in names]
    for name in names:
        if inspect.isclass(value := pkgutil.resolve_name(name)):
            lines += ["", f".. autoclass:: {name}"]
            if shown := members(value):
                lines += [f"   :members: {', '.join(shown)}", "   :inherited-members:"]
        else:
            lines += ["", f".. autofunction:: {name}"]
    return "\n".join([*lines, ""])


def pages() -> dict[str, list[str]]:
    """The names on each page, with functions first."""
    found = defaultdict(list, {title: [] for title in GROUPS})
    for title, name in sorted(exports(eqlearn), key=lambda entry: (entry[0], entry[1].swapcase())):
        found[title].append(name)
    return found


def location(title: str) -> str:
    return f"{INDEX}/{title.lower().removeprefix('eq.').replace(' ', '-').replace('.', '-')}"


def write_pages(app: Sphinx) -> None:
    (app.srcdir / INDEX).mkdir(exist_ok=True)
    for title, names in pages().items():
        (app.srcdir / f"{location(title)}.rst").write_text(page(title, names), "utf-8")
        for fault in (fault for name in names for fault in faults(name)):
            logging.getLogger(__name__).warning(fault)


def list_pages(app: Sphinx, name: str, source: list[str]) -> None:
    if name == INDEX:
        for title, names in pages().items():
            links = ", ".join(f"{{py:obj}}`~{exported}`" for exported in names)
            source[0] += f"\n## [{title}](/{location(title)}.rst)\n\n{links}\n"
        source[0] += toctree([f"/{location(title)}" for title in pages()])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", show_all_fields, priority=100)  # Before numpydoc.
    app.connect("source-read", list_pages)
    return {"parallel_read_safe": True}
