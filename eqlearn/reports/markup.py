"""Tables as HTML. All text passes through `escaped`."""

import html
from collections.abc import Iterable
from functools import singledispatch
from numbers import Integral
from typing import Any

import numpy as np

from eqlearn.core.labels import number_text, printable
from eqlearn.games.base import Game
from eqlearn.queries.samples import Samples
from eqlearn.reports.sample_tables import sample_tables
from eqlearn.reports.tables import Table, game_tables, result_tables

tables_of = singledispatch(result_tables)
tables_of.register(Game, game_tables)
tables_of.register(Samples, sample_tables)


def escaped(text: str) -> str:
    """Notebooks typeset what lies between dollars or in \\( \\), unless an element parts the two ends."""
    plain = html.escape(printable(text))
    return plain.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def fragment(subject: Any) -> str:
    """A game, a result or samples, for a notebook, whose own style then applies."""
    style = "display:flex;flex-wrap:wrap;gap:0 2em;align-items:flex-start"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{tables_html(tables_of(subject))}</div>'
    )


def tables_html(tables: Iterable[Table]) -> str:
    return "\n".join(map(_table, tables))


def _table(table: Table) -> str:
    sides = ["left" if isinstance(cell, str) else "right" for cell in table.rows[0]]

    def row(tag: str, cells: Iterable[Any]) -> str:
        aligned = zip(sides, map(escaped, map(_text, cells)), strict=True)
        return "".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in aligned)

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in table.rows)
    note = f"<p><small>{escaped(table.note)}</small></p>" if table.note else ""
    return (
        f'<div class="table"><p><b>{escaped(table.title)}</b></p>'
        f"<table><thead><tr>{row('th', table.header)}</tr></thead><tbody>{body}</tbody></table>{note}</div>"
    )


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, Integral):
        return f"{cell:,}"
    return number_text(cell)
